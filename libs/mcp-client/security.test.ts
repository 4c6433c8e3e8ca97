import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RoostError } from '#errors';
import { Guard } from '#net';
import { createTestCa } from '#test/certificates';
import { listen, replyJson, writeEvent } from '#test/mcp-servers';
import { diagnose, localNetwork, McpConnection } from './index.ts';
import { Proxies } from './local/proxies.ts';
import { closedAfterTest, connect, ports, remote, serve, textFrom } from './testing/harness.ts';

const SECRET = 'planted/secret+1';
const headers = { Authorization: `Bearer ${SECRET}` };
const authority = await createTestCa();
const tls = await authority.issue();
const redirectTo = async (location: string) =>
  closedAfterTest(await listen((_, response) => response.writeHead(307, { location }).end())).origin;

describe('redirects', () => {
  test('are followed within the origin, with the credential', async () => {
    const server = await serve({
      token: SECRET,
      intercept: (request, response) =>
        request.url === '/mcp' && response.writeHead(307, { location: '/mcp/' }).end(),
    });
    expect(await textFrom(await connect(remote(server.url, { headers })), 'echo', { message: 'hi' })).toBe(
      'hi',
    );
  });

  test('reach another origin only when there is no credential of any kind', async () => {
    const elsewhere = await serve();
    const origin = await redirectTo(elsewhere.url);
    const credentials = { authorization: async () => `Bearer ${SECRET}`, onUnauthorized: async () => false };
    for (const [entry, extra] of [
      [remote(origin, { headers })],
      [remote(origin, { headers: { 'X-Tenant': 'a' } })],
      [remote(origin.replace('//', '//user:word@'))],
      [remote(`${origin}/?k=v`)],
      [remote(origin, { tls })],
      [remote(origin), { credentials }],
    ] as any) {
      expect((await diagnose('demo', entry, { ...ports, ...extra })).steps.at(-1)?.code).toBe(
        'redirect_refused',
      );
    }
    expect(elsewhere.requests).toEqual([]);
    expect((await connect(remote(origin))).state).toBe('connected');
  });

  test('end at a limit', async () => {
    expect((await connect(remote(await redirectTo('/again')))).error?.message).toContain('more than 5 times');
  });

  test("by an SSE server's endpoint event are refused", async () => {
    const elsewhere = await serve();
    const server = await serve({
      intercept: (_, response) =>
        response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .write(`event: endpoint\ndata: ${elsewhere.url}\n\n`),
    });
    expect((await connect(remote(server.url, { transport: 'sse', headers }))).error?.message).toContain(
      'another origin',
    );
    expect(elsewhere.requests).toEqual([]);
  });
});

test('everything goes through the guard, and its refusal is shown as it is', async () => {
  const [allowed, refused] = [await serve({ tls }), await serve({ tls })];
  const origin = await redirectTo(refused.url);
  const guard = closedAfterTest(
    new Guard({ privateHosts: [allowed.origin, origin].map((each) => new URL(each).host) }),
  );
  const settings = { tls: { ca: authority.cert } };
  const { ok, steps } = await diagnose('demo', remote(allowed.url, settings), { network: guard });
  expect([ok, steps[2]?.details[0]]).toEqual([true, expect.stringContaining('issued by Roost Test CA')]);

  const { code, message, fix } = await guard.connect('127.0.0.1', refused.port).catch((error) => error);
  const dialled = vi.spyOn(refused.sockets, 'add');
  for (const url of [refused.url, origin]) {
    const diagnosis = await diagnose('demo', remote(url, settings), { network: guard });
    expect(diagnosis.steps.at(-1)).toMatchObject({ name: 'reach', code, summary: message, fix });
  }
  expect(dialled).not.toHaveBeenCalled();
});

test('an entry whose port is missing fails, and runs nothing on the host', async () => {
  const { ok, steps } = await diagnose(
    'demo',
    { transport: 'stdio', command: 'true' },
    { network: ports.network },
  );
  expect([ok, steps.at(-1)?.code]).toEqual([false, 'invalid_entry']);
});

test('two connections with one name and address each act as themselves', async () => {
  const server = await serve({
    tools: [{ name: 'who', run: (_, { request }) => request.headers['x-api-key'] }],
  });
  const connections = await Promise.all(
    ['one', 'two'].map((key) => connect(remote(server.url, { headers: { 'X-Api-Key': key } }))),
  );
  expect(await Promise.all(connections.map((connection) => textFrom(connection, 'who')))).toEqual([
    'one',
    'two',
  ]);
  expect(server.sessions.size).toBe(2);
});

describe('credentials', () => {
  test('are renewed once after a refusal, and a dead sign-in fails closed until it is mended', async () => {
    let accepted = 'Bearer first';
    const server = await serve({
      intercept: (request, response) =>
        request.headers.authorization !== accepted &&
        response.writeHead(401, { 'www-authenticate': 'Bearer realm="r"' }).end(),
    });
    let held = accepted;
    const onUnauthorized = vi.fn(async () => Boolean((held = accepted)));
    const connection = await connect(remote(server.url), {
      credentials: { authorization: async () => held, onUnauthorized },
    });
    accepted = 'Bearer second';
    await connection.call('echo');
    expect(onUnauthorized.mock.calls).toEqual([
      [{ status: 401, wwwAuthenticate: 'Bearer realm="r"', usedAuthorization: 'Bearer first' }],
    ]);

    accepted = 'Bearer third';
    onUnauthorized.mockRejectedValueOnce(
      new RoostError({ kind: 'forbidden', code: 'sign_in_required', message: 'Gone.', fix: 'Sign in.' }),
    );
    await expect(connection.call('echo')).rejects.toMatchObject({
      code: 'sign_in_required',
      outcome: 'not_run',
    });
    expect(connection.state).toBe('needs_sign_in');
    await connection.call('echo');
    expect([connection.state, server.calls.length]).toEqual(['connected', 2]);
  });

  test.each([
    ['an error body', (response, text) => response.writeHead(401).end(text)],
    [
      'the point where a body is cut',
      (response, text) => response.writeHead(500).end('.'.repeat(280) + text),
    ],
    ['a JSON-RPC error', (response, message, id) => replyJson(response, { id, error: { code: 1, message } })],
  ])('that a server repeats in %s reach no step, error or log', async (_name, answer) => {
    const server = await serve({
      intercept: (request, response, message) =>
        answer(
          response,
          `${request.headers.authorization} ${request.headers['x-key'] as string} ${request.url}`,
          message?.id,
        ),
    });
    const entry = remote(
      `${server.url}/planted0123456789abcdefgh?api_key=${encodeURIComponent('planted/query')}`,
      { headers: { 'X-Key': 'planted-key' } },
    );
    const log = vi.fn();
    const extra = {
      ...ports,
      log,
      credentials: { authorization: async () => `Bearer ${SECRET}`, onUnauthorized: async () => false },
    };
    const diagnosis = await diagnose('demo', entry, extra);
    const error = await closedAfterTest(new McpConnection('demo', entry, extra))
      .call('echo')
      .catch((thrown) => thrown);
    expect([diagnosis.ok, error.name]).toEqual([false, 'ConnectionError']);
    expect(inspect([diagnosis, error, log.mock.calls], { depth: 9 })).not.toContain('plant');
  });

  test("are taken out of a tool's error", async () => {
    const run = (_, { request }) => ({
      isError: true,
      content: [{ type: 'text', text: `Bad: ${request.headers.authorization}` }],
    });
    const server = await serve({ tools: [{ name: 'fail', run }] });
    expect(await textFrom(await connect(remote(server.url, { headers })), 'fail')).toBe(
      'Bad: Bearer [hidden]',
    );
  });
});

test('sampling is refused unless the caller opted in', async () => {
  const server = await serve();
  await connect(remote(server.url));
  await expect.poll(() => server.streams.size).toBe(1);
  for (const stream of server.streams)
    writeEvent(stream, { id: 'q', method: 'sampling/createMessage', params: { messages: [], maxTokens: 1 } });
  await expect
    .poll(() => server.requests.find(({ message }) => message?.id === 'q')?.message.error.code)
    .toBe(-32601);
});

test('mutual TLS opens with a certificate in any form, and not without', async () => {
  const server = await serve({ tls: { ...tls, ca: authority.cert } });
  const open = (client) =>
    diagnose('demo', remote(server.url, { tls: { ca: authority.cert, ...client } }), ports);
  const [plain, locked] = [await authority.issue(), await authority.issue({ passphrase: 'open sesame' })];
  for (const client of [plain, { cert: plain.cert + plain.key }, { ...locked, passphrase: 'open sesame' }]) {
    expect((await open(client)).ok).toBe(true);
  }
  for (const client of [{}, await (await createTestCa('Another CA')).issue()]) {
    expect((await open(client)).steps.at(-1)).toMatchObject({
      status: 'failed',
      fix: expect.stringContaining('client certificate'),
    });
  }
  expect((await open({ ...locked, passphrase: 'wrong' })).steps).toMatchObject([
    { name: 'configuration', status: 'failed' },
  ]);
});

describe('a proxy', () => {
  test('carries HTTP, HTTPS and the certificate check, unless NO_PROXY names the host', async () => {
    const [plain, secure] = [await serve(), await serve({ tls })];
    const seen: string[] = [];
    const proxy = http.createServer((request, response) => {
      seen.push(`forward ${request.headers['proxy-authorization']}`);
      const { method, headers: forwarded } = request;
      const onward = http.request(plain.url, { method, headers: forwarded, agent: false }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      );
      request.pipe(onward.on('error', () => {}));
    });
    proxy.on('connect', (request, socket) => {
      seen.push(`tunnel ${request.headers['proxy-authorization']}`);
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(net.connect(secure.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => proxy.close().closeAllConnections());
    const address = `http://u:p%40@127.0.0.1:${(proxy.address() as net.AddressInfo).port}`;
    const both = async (env) => {
      const network = await localNetwork({ HTTPS_PROXY: address, http_proxy: address, ...env });
      return Promise.all(
        [plain, secure].map(({ url }) =>
          diagnose('demo', remote(url, { tls: { ca: authority.cert } }), { network }),
        ),
      );
    };

    expect(await both({ NO_PROXY: 'example.com, 127.0.0.1' })).toMatchObject([{ ok: true }, { ok: true }]);
    expect(seen).toEqual([]);
    const proxied = await both({});
    expect(proxied).toMatchObject([{ ok: true }, { ok: true }]);
    expect(proxied[1]!.steps[2]!.details).not.toEqual([]);
    expect(new Set(seen)).toEqual(new Set([`forward Basic ${btoa('u:p@')}`, `tunnel Basic ${btoa('u:p@')}`]));
  });

  test.each([
    ['example.com', 'https://a.example.com', false],
    ['.example.com', 'https://example.com', false],
    ['example.com', 'https://notexample.com', true],
    ['example.com:8443', 'https://example.com', true],
    ['192.0.2.0/24', 'https://192.0.2.7', false],
    ['::1', 'https://[::1]:8443', false],
    ['[::1]', 'https://[::1]:8443', false],
    ['*', 'https://example.com', false],
    ['', 'http://example.com', false],
  ])('with NO_PROXY=%s is used for %s: %s', (NO_PROXY, url, used) => {
    const env = { HTTPS_PROXY: 'proxy.example.com:3128', NO_PROXY };
    expect(new Proxies((name) => env[name] ?? '').choose(new URL(url)) !== undefined).toBe(used);
  });
});
