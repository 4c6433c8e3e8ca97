import { afterEach, describe, expect, test, vi } from 'vitest';
import { echoTool, replyJson, writeEvent } from '#test/mcp-servers';
import { connect, remote, serve, textFrom } from './testing/harness.ts';
import { retryDelay, RETRY_DELAYS } from './timing.ts';

const NO_RETRY = { retry: { firstMs: 1e8, maxMs: 1e8 } };
const sent = (server, method) => server.requests.filter(({ message }) => message?.method === method);
const isCall = (message) => message?.method === 'tools/call';

function gate() {
  const { promise, resolve } = Promise.withResolvers<string>();
  return { tool: { name: 'slow', run: () => promise }, open: () => resolve('done') };
}

afterEach(() => vi.useRealTimers());

describe('a server that forgot the session', () => {
  test.each([
    ['404', undefined],
    ['400', (response) => response.writeHead(400).end('Bad Request: No valid session ID provided')],
    [
      'invalid params',
      (response, id) =>
        replyJson(response, { id, error: { code: -32602, message: 'Invalid request parameters' } }),
    ],
  ])('and answers %s gets one new session, and each call runs once', async (_name, refuse) => {
    const server = await serve({
      intercept(request, response, message) {
        const session = request.headers['mcp-session-id'] as string;
        return session && !server.sessions.has(session) && refuse?.(response, message?.id);
      },
    });
    const connection = await connect(remote(server.url));
    server.sessions.clear();
    const messages = ['a', 'b', 'c'];
    expect(await Promise.all(messages.map((message) => textFrom(connection, 'echo', { message })))).toEqual(
      messages,
    );
    expect(server.calls).toHaveLength(3);
    expect(sent(server, 'initialize')).toHaveLength(2);
  });

  test('is not assumed when only the call itself is invalid', async () => {
    const error = { code: -32602, message: 'Invalid request parameters' };
    const server = await serve({
      intercept: (_, response, message) => isCall(message) && replyJson(response, { id: message.id, error }),
    });
    const connection = await connect(remote(server.url));
    expect(await connection.call('echo')).toMatchObject({ isError: true });
    expect(sent(server, 'tools/call')).toHaveLength(1);
  });

  test('does not cost a call that is still running its answer', async () => {
    const { tool, open } = gate();
    const server = await serve({ tools: [tool, echoTool] });
    const connection = await connect(remote(server.url));
    const slow = textFrom(connection, 'slow');
    await expect.poll(() => server.calls).toHaveLength(1);
    server.sessions.clear();
    expect(await textFrom(connection, 'echo', { message: 'new' })).toBe('new');
    open();
    expect(await slow).toBe('done');
  });
});

test.each([
  ['a broken socket', (response) => response.destroy(), 'unknown'],
  [
    'a stream with no answer',
    (response) => writeEvent(response, { method: 'notifications/message' }).end(),
    'unknown',
  ],
  ['502', (response) => response.writeHead(502).end(), 'unknown'],
  ['202', (response) => response.writeHead(202).end(), 'unknown'],
  ['303', (response) => response.writeHead(303, { location: '/done' }).end(), 'unknown'],
  ['429', (response) => response.writeHead(429).end(), 'not_run'],
  ['403', (response) => response.writeHead(403).end(), 'not_run'],
])('after %s a call is not sent again, and says whether it can have run', async (_name, fail, outcome) => {
  const server = await serve({
    intercept: (_, response, message) => message?.params?.arguments?.fail && fail(response),
  });
  const connection = await connect(remote(server.url));
  await expect(connection.call('echo', { fail: true })).rejects.toMatchObject({ outcome });
  expect(sent(server, 'tools/call')).toHaveLength(1);
  expect(await textFrom(connection, 'echo', { message: 'next' })).toBe('next');
});

test('a broken stream is resumed from its last event', async () => {
  let id;
  const server = await serve({
    intercept(request, response, message) {
      if (request.headers['last-event-id'] === 'e1') {
        return writeEvent(response, { id, result: { content: [{ type: 'text', text: 'resumed' }] } }).end();
      }
      if (!isCall(message)) return false;
      ({ id } = message);
      return response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end('id: e1\nretry: 10\ndata:\n\n');
    },
  });
  expect(await textFrom(await connect(remote(server.url)), 'echo')).toBe('resumed');
  expect(sent(server, 'tools/call')).toHaveLength(1);
});

describe('a server that is down', () => {
  test('is retried for as long as it takes, drop after drop', async () => {
    const server = await serve();
    let attempts = 0;
    const log = (_level, line) => {
      if (line.includes('Trying again')) attempts++;
    };
    const connection = await connect(
      remote(server.url, { keepaliveSeconds: 0.02 }),
      { log },
      { retry: { firstMs: 1, maxMs: 5 } },
    );
    for (let drop = 0; drop < 6; drop++) {
      await server.close();
      attempts = 0;
      await expect.poll(() => attempts).toBeGreaterThan(10);
      expect(connection).toMatchObject({ state: 'failed', tools: [{ name: 'echo' }] });
      await server.reopen();
      await expect.poll(() => connection.state).toBe('connected');
    }
  });

  test('is tried at once when a call arrives', async () => {
    const server = await serve();
    await server.close();
    const connection = await connect(remote(server.url), {}, NO_RETRY);
    await expect(connection.call('echo')).rejects.toMatchObject({
      code: 'connection_refused',
      outcome: 'not_run',
    });
    await server.reopen();
    expect(await textFrom(connection, 'echo', { message: 'back' })).toBe('back');
  });

  test('is waited for with growing, capped and varied delays', () => {
    const delays = (failures) => Array.from({ length: 50 }, () => retryDelay(failures, RETRY_DELAYS));
    expect(Math.max(...delays(0))).toBeLessThan(Math.min(...delays(2)));
    expect(delays(5000).every((delay) => delay >= 30_000 && delay <= 60_000)).toBe(true);
    expect(new Set(delays(5000)).size).toBeGreaterThan(1);
  });
});

describe('liveness checks', () => {
  const pingedWith = (answer) =>
    serve({
      intercept: (_, response, message) => message?.method === 'ping' && answer(response, message.id),
    });

  test.each([
    [
      'an odd error',
      (response, id) => replyJson(response, { id, error: { code: -32099, message: 'What?' } }),
    ],
    ['HTTP 500', (response) => response.writeHead(500).end()],
  ])('take %s as proof of life', async (_name, answer) => {
    const server = await pingedWith(answer);
    await connect(remote(server.url, { keepaliveSeconds: 0.01 }));
    await expect.poll(() => sent(server, 'ping').length).toBeGreaterThan(3);
    expect(sent(server, 'initialize')).toHaveLength(1);
  });

  test('replace a session that has gone silent', async () => {
    const server = await pingedWith(() => true);
    await connect(remote(server.url, { keepaliveSeconds: 0.01, connectTimeoutSeconds: 0.3 }));
    await expect.poll(() => sent(server, 'ping').length).toBeGreaterThan(1);
    expect(sent(server, 'initialize').length).toBeGreaterThan(1);
  });

  test('never end a call of 90 s on a server that is too busy to answer them', async () => {
    const { tool, open } = gate();
    const slow = { name: 'slow', run: (_args, { progress }) => (progress(1), tool.run()) };
    const server = await serve({ tools: [slow], intercept: (_, __, message) => message?.method === 'ping' });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const connection = await connect(remote(server.url, { keepaliveSeconds: 5 }));
    // The first check is already waiting when the call begins.
    await vi.advanceTimersByTimeAsync(5000);
    const progressed = Promise.withResolvers();
    const call = textFrom(connection, 'slow', {}, { onProgress: progressed.resolve });
    await progressed.promise;
    await vi.advanceTimersByTimeAsync(90_000);
    open();
    expect(await call).toBe('done');
    expect(connection.state).toBe('connected');
    expect(sent(server, 'initialize')).toHaveLength(1);
  });
});

test('a call that passes its timeout is cancelled at the server', async () => {
  const server = await serve({ tools: [gate().tool] });
  const connection = await connect(remote(server.url, { timeoutSeconds: 20 }));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const call = connection.call('slow').catch((error) => error);
  while (server.calls.length === 0) await new Promise(setImmediate);
  vi.advanceTimersByTime(20_000);
  vi.useRealTimers();
  expect(await call).toMatchObject({ code: 'call_timeout', outcome: 'unknown' });
  await expect
    .poll(() => sent(server, 'notifications/cancelled')[0]?.message.params.requestId)
    .toBe(sent(server, 'tools/call')[0].message.id);
});

test('a call that is cancelled before it leaves has not run', async () => {
  const server = await serve();
  const connection = await connect(remote(server.url));
  const call = connection.call('echo', {}, { signal: AbortSignal.abort() });
  await expect(call).rejects.toMatchObject({ code: 'cancelled', outcome: 'not_run' });
  expect(server.calls).toEqual([]);
});

test('error results leave a server healthy', async () => {
  const server = await serve({ tools: [{ name: 'fail', run: () => ({ isError: true, content: [] }) }] });
  const connection = await connect(remote(server.url));
  for (let count = 0; count < 5; count++)
    expect(await connection.call('fail')).toMatchObject({ isError: true });
  expect(connection.state).toBe('connected');
  expect(sent(server, 'initialize')).toHaveLength(1);
});

test('a web page in place of the notification stream is asked for once', async () => {
  const server = await serve({
    intercept: (request, response) =>
      request.method === 'GET' && response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
  });
  const connection = await connect(remote(server.url, { keepaliveSeconds: 0.1 }));
  // Ten checks outlast the first delay before a second attempt.
  await expect.poll(() => sent(server, 'ping').length).toBeGreaterThan(9);
  expect(await textFrom(connection, 'echo', { message: 'fine' })).toBe('fine');
  expect(server.requests.filter(({ method }) => method === 'GET')).toHaveLength(1);
});

test('a stream that stays open after its answer is hung up', async () => {
  let open = 0;
  const server = await serve({
    intercept(_, response, message) {
      if (!isCall(message)) return false;
      open++;
      return writeEvent(
        response.on('close', () => open--),
        { id: message.id, result: { content: [] } },
      );
    },
  });
  await (await connect(remote(server.url))).call('echo');
  await expect.poll(() => open).toBe(0);
});
