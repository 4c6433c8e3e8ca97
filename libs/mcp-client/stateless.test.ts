import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { eventually } from '#test/eventually';
import { replyJson, writeEvent } from '#test/mcp-servers';
import { META_KEYS, RPC_CODES, STATELESS_VERSION } from './protocol.ts';
import { connect, namesOf, remote, serve } from './testing/harness.ts';

const NO_RETRY = { retry: { firstMs: 1e8, maxMs: 1e8 } };

/** A server of the stateless protocol whose tools can change without a word. */
async function serveStateless(tools: object[]) {
  const listening: ServerResponse[] = [];
  const results = {
    'server/discover': {
      supportedVersions: [STATELESS_VERSION],
      capabilities: { tools: { listChanged: true } },
    },
    'tools/list': { tools },
    'tools/call': { content: [] },
  };
  const server = await serve({
    intercept(_, response, { id, method }) {
      if (method !== 'subscriptions/listen') return replyJson(response, { id, result: results[method] });
      const params = { _meta: { [META_KEYS.subscriptionId]: id }, notifications: { toolsListChanged: true } };
      return listening.push(
        writeEvent(response, { method: 'notifications/subscriptions/acknowledged', params }),
      );
    },
  });
  return { ...server, listening };
}

test.each([
  ['breaks', (stream) => stream.destroy()],
  ['ends', (stream) => stream.end()],
  ['is closed with an answer', (stream, id) => writeEvent(stream, { id, result: {} })],
])('a subscription that %s is made again, and a change in between is found', async (_, lose) => {
  const tools = [{ name: 'first' }];
  const server = await serveStateless(tools);
  const connection = await connect(remote(server.url));
  const listens = () => server.requests.filter(({ message }) => message.method === 'subscriptions/listen');
  expect(namesOf(connection.tools)).toEqual(['first']);
  tools.push({ name: 'missed' });
  lose(server.listening[0], listens()[0]!.message.id);
  await eventually(() => expect(namesOf(connection.tools)).toEqual(['first', 'missed']));
  expect(listens()).toHaveLength(2);
});

test('an integer is mirrored in a header only if it is exact', async () => {
  const properties = { row: { type: 'integer', 'x-mcp-header': 'Row' } };
  const server = await serveStateless([{ name: 'read', inputSchema: { type: 'object', properties } }]);
  const connection = await connect(remote(server.url));
  for (const row of [0, -Number.MAX_SAFE_INTEGER, 2 ** 53, 1e21, null])
    await connection.call('read', { row });
  const calls = server.requests.filter(({ message }) => message.method === 'tools/call');
  expect(calls.map(({ headers }) => headers['mcp-param-row'])).toEqual([
    '0',
    '-9007199254740991',
    undefined,
    undefined,
    undefined,
  ]);
});

const refusing = (supported: string[]) =>
  serve({
    intercept(_, response, message) {
      const error = { code: RPC_CODES.unsupportedVersion, message: 'Unsupported', data: { supported } };
      return message?.method === 'server/discover' && replyJson(response, { id: message.id, error }, 400);
    },
  });

test('a server that speaks only later versions is not taken for an old one', async () => {
  const server = await refusing(['2099-01-01']);
  expect((await connect(remote(server.url), {}, NO_RETRY)).error).toMatchObject({
    code: 'handshake_failed',
    message: expect.stringContaining('2099-01-01'),
    fix: expect.stringContaining(STATELESS_VERSION),
  });
  expect(server.requests.map(({ message }) => message.method)).toEqual(['server/discover']);
});

test('one that also offers a version with sessions is spoken to in that', async () => {
  const server = await refusing(['2099-01-01', '2025-11-25']);
  expect(namesOf((await connect(remote(server.url))).tools)).toEqual(['echo']);
});
