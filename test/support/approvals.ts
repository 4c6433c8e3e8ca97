import { expect, onTestFinished } from 'vitest';
import { dataOf } from '#api-client';
import type { ActivityFilter } from '#contracts/activity';
import type { Decision } from '#contracts/approvals';
import type { NetworkChange } from '#contracts/network-rules';
import type { PolicyChange } from '#contracts/policies';
import type { Person } from './accounts.ts';
import { allowHosts, connect } from './connections.ts';
import { startMcpServer, type TestTool } from './mcp-servers.ts';
import { call, say, type Step } from './scripted-model.ts';
import { createBot, type TestChat, type World } from './world.ts';

const IN = '/api/workspaces/{workspaceId}';

/** A person's approvals, notices and activity. */
export function inboxOf({ api, workspaceId }: Person) {
  const path = { workspaceId };
  const of = (approval: { id: string }) => ({ path: { workspaceId, approvalId: approval.id } });
  const inbox = {
    pending: async () => (await dataOf(api.GET(`${IN}/approvals`, { params: { path } }))).items,
    /** Waits for one. */
    async next() {
      await expect.poll(inbox.pending).not.toEqual([]);
      return (await inbox.pending())[0]!;
    },
    show: (approval: { id: string }) =>
      dataOf(api.GET(`${IN}/approvals/{approvalId}`, { params: of(approval) })),
    decide: (approval: { id: string }, body: Decision) =>
      dataOf(api.PUT(`${IN}/approvals/{approvalId}/decision`, { params: of(approval), body })),
    allow: (approval: { id: string }, more: Partial<Decision> = {}) =>
      inbox.decide(approval, { verdict: 'allow', ...more }),
    deny: (approval: { id: string }, note?: string) => inbox.decide(approval, { verdict: 'deny', note }),
    notices: async () => (await dataOf(api.GET(`${IN}/notices`, { params: { path } }))).items,
    activity: async (query: ActivityFilter = {}) =>
      (await dataOf(api.GET(`${IN}/activity`, { params: { path, query: { ...query, limit: 200 } } }))).items,
  };
  return inbox;
}

const inputSchema = { type: 'object', properties: { to: { type: 'string' }, body: { type: 'string' } } };
export const readTool: TestTool = {
  name: 'read',
  annotations: { readOnlyHint: true },
  run: () => 'The private mail',
};
export const sendTool: TestTool = { name: 'send', inputSchema, run: () => 'Sent' };
export const OFFICE_TOKEN = 'planted-office-credential';

let scripts = 0;

/** An owner whose bot has the connection `office`, which holds a credential. */
export async function setUpOffice(world: World, tools = [readTool, sendTool], { granted = true } = {}) {
  const owner = await world.signUp();
  let revoked = false;
  const server = await startMcpServer({
    tools,
    token: OFFICE_TOKEN,
    intercept: (_, response) => revoked && response.writeHead(401).end(),
  });
  onTestFinished(() => server.close());
  await allowHosts(world, owner, server.url);
  const bot = await createBot(owner);
  const connection = await connect(owner, {
    name: 'office',
    server: { url: server.url, token: OFFICE_TOKEN },
    botIds: granted ? [bot.id] : [],
  });
  const { params } = connection;
  return {
    owner,
    server,
    bot,
    connection,
    inbox: inboxOf(owner),
    revoke: () => (revoked = true),
    sent: () => server.calls.filter(({ name }) => name === 'send').map((made) => made.arguments),
    policies: async () =>
      (await dataOf(owner.api.GET(`${IN}/connections/{connectionId}/policies`, { params }))).items,
    setPolicy: (body: PolicyChange) =>
      owner.api.PATCH(`${IN}/connections/{connectionId}/policies`, { params, body }),
    setNetwork: (body: NetworkChange) =>
      dataOf(owner.api.PATCH(`${IN}/bots/{botId}/network`, { params: bot.params, body })),
    /** The message that makes the model take these steps. It then repeats what its last tool told it. */
    script: (...steps: Step[]) => {
      const marker = `script-${++scripts}-`;
      world.model.when(marker, [...steps, say(({ results }) => results.at(-1) ?? '')]);
      return marker;
    },
  };
}

export const send = (to: string, body = 'Hello') => call('mcp__office__send', { to, body });

/** For `rawRequests`. */
export const rawCall = (endpoint: string, name: string, input: object = {}) => ({
  path: `/mcp/${endpoint}`,
  body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } },
});

/** Waits for the conversation's run with this place, from 1, to finish. */
export async function runNumber(chat: TestChat, seq: number) {
  await expect.poll(async () => (await chat.runs()).length, { interval: 100 }).toBeGreaterThanOrEqual(seq);
  return chat.finished((await chat.runs())[seq - 1]!);
}
