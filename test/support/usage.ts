import { dataOf } from '#api-client';
import type { Cap, SpenderQuery } from '#contracts/usage';
import { HELPER_URL } from '#hermes';
import type { Person } from './accounts.ts';
import { call } from './scripted-model.ts';

export const inWorkspace = ({ workspaceId }: Person) => ({ path: { workspaceId } });

/** A cap that binds only in what is given. */
export const capOf = (limits: Partial<Cap>): Cap => ({
  period: 'month',
  dollars: 1e6,
  tokens: 1e12,
  ...limits,
});

export const usageOf = (person: Person) =>
  dataOf(person.api.GET('/api/workspaces/{workspaceId}/usage', { params: inWorkspace(person) }));

export async function spendersOf(person: Person, by: SpenderQuery['by']) {
  const params = { ...inWorkspace(person), query: { by } };
  return (await dataOf(person.api.GET('/api/workspaces/{workspaceId}/usage/spenders', { params }))).items;
}

/** Steps in which the bot itself posts to the helper, all at once, and prints `STATUS BODY` for each. */
export function rawRequests(requests: { path?: string; body: object }[]) {
  const content = `
    await Promise.all(${JSON.stringify(requests)}.map(async ({ path = '/v1/chat/completions', body }) => {
      const response = await fetch('${HELPER_URL}' + path, { method: 'POST', body: JSON.stringify(body) });
      console.log(response.status, await response.text());
    }));`;
  return [call('write_file', { path: 'raw.mjs', content }), call('terminal', { command: 'node raw.mjs' })];
}
