import { expect } from 'vitest';
import { createApi, dataOf } from '#api-client';
import { CLIENT_HEADER } from '#contracts/accounts';
import type { ConnectionChange, GrantSettings, NewConnection } from '#contracts/connections';
import type { Person } from './accounts.ts';
import type { World } from './world.ts';

const ONE = '/api/workspaces/{workspaceId}/connections/{connectionId}';

/** Lets the person's workspace reach test servers on loopback, given as addresses or as `host:port`. */
export async function allowHosts(world: World, { workspaceId }: Person, ...addresses: string[]) {
  const { api } = await world.operator();
  const route = '/api/admin/workspaces/{workspaceId}/private-hosts';
  const params = { path: { workspaceId } };
  const { hosts } = await dataOf(api.GET(route, { params }));
  const added = addresses.map((address) => (address.includes('//') ? new URL(address).host : address));
  await api.PUT(route, { params, body: { hosts: [...hosts, ...added] } });
}

/** Adds a connection, and waits for its first test, which may have failed: see `status`. */
export async function connect(owner: Person, body: NewConnection) {
  const params = { path: { workspaceId: owner.workspaceId } };
  const { id } = await dataOf(owner.api.POST('/api/workspaces/{workspaceId}/connections', { params, body }));
  const connection = openConnection(owner, id);
  return { ...(await connection.checked()), ...connection };
}

export function openConnection({ api, workspaceId }: Person, connectionId: string) {
  const params = { path: { workspaceId, connectionId } };
  const show = () => dataOf(api.GET(ONE, { params }));
  async function checked() {
    await expect.poll(async () => (await show()).check.state, { interval: 100 }).toBe('done');
    return show();
  }
  return {
    id: connectionId,
    params,
    show,
    checked,
    change: (body: ConnectionChange) => dataOf(api.PATCH(ONE, { params, body })).then(checked),
    test: () => dataOf(api.POST(`${ONE}/test`, { params })).then(checked),
    tools: async () => (await dataOf(api.GET(`${ONE}/tools`, { params }))).items,
    remove: () => api.DELETE(ONE, { params }),
    /** The owner's own call, through a bot that has the connection. */
    call: (bot: { id: string }, tool: string, input: Record<string, unknown> = {}) =>
      dataOf(
        api.POST('/api/workspaces/{workspaceId}/bots/{botId}/connections/{connectionId}/call', {
          params: { path: { ...params.path, botId: bot.id } },
          body: { tool, input },
        }),
      ),
  };
}

export type TestConnection = Awaited<ReturnType<typeof connect>>;

export async function grant(
  { api, workspaceId }: Person,
  connection: { id: string },
  bot: { id: string },
  body: GrantSettings = {},
) {
  const params = { path: { workspaceId, botId: bot.id, connectionId: connection.id } };
  await api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/connections/{connectionId}', { params, body });
}

export async function grantsOf({ api, workspaceId }: Person, bot: { id: string }) {
  const params = { path: { workspaceId, botId: bot.id } };
  return (await dataOf(api.GET('/api/workspaces/{workspaceId}/bots/{botId}/connections', { params }))).items;
}

/** A browser session without a browser: enough to begin a sign-in and to come back from the vendor. */
export async function openSession(world: World, { email, password, workspaceId }: Person) {
  const headers = { [CLIENT_HEADER]: 'test', 'content-type': 'application/json', cookie: '' };
  const reply = await fetch(`${world.url}/api/auth/sign-in`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ email, password }),
  });
  headers.cookie = reply.headers.getSetCookie()[0]!.split(';')[0]!;
  const api = createApi({ baseUrl: world.url, headers });
  return {
    /** Gives the vendor's link. */
    begin: async ({ id: connectionId }: { id: string }) =>
      (await dataOf(api.POST(`${ONE}/sign-in`, { params: { path: { workspaceId, connectionId } } }))).url,
    /** Gives the outcome: `done`, or an error's code. */
    returnTo: async (callback: string | URL) =>
      (await fetch(callback, { headers, redirect: 'manual' })).headers.get('location')?.split('/').at(-1),
  };
}

/** `approve` takes the vendor's link and gives the address that the vendor returns to. */
export async function signIn(
  world: World,
  owner: Person,
  connection: { id: string },
  approve: (link: string) => Promise<string | URL>,
) {
  const session = await openSession(world, owner);
  expect(await session.returnTo(await approve(await session.begin(connection)))).toBe('done');
  return openConnection(owner, connection.id).checked();
}
