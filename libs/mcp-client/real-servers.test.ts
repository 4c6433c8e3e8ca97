import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { listen, startEverything } from '#test/mcp-servers';
import { diagnose, shapeResult } from './index.ts';
import { makeServer } from './testing/current-sdk-server.mjs';
import { closedAfterTest, connect, namesOf, ports, program, remote, textFrom } from './testing/harness.ts';

const official = (name, ...args) => ({
  transport: 'stdio' as const,
  command: process.execPath,
  args: [createRequire(import.meta.url).resolve(`@modelcontextprotocol/${name}/dist/index.js`), ...args],
});

const everything = await startEverything();
afterAll(() => everything.close());
const access = { headers: { Authorization: `Bearer ${everything.token}` }, tls: { ca: everything.ca } };

test.each([
  ['Streamable HTTP', remote(everything.url, access)],
  ['SSE', remote(everything.sseUrl, { ...access, transport: 'sse' })],
  ['stdio', official('server-everything', 'stdio')],
])('server-everything works over %s', async (_transport, entry) => {
  const connection = await connect(entry, {}, { elicitation: true });
  expect(connection.error).toBeUndefined();
  expect(connection.toolset).toBe('mcp-demo');
  expect(connection.findTool('get-sum')?.registeredAs).toBe('mcp__demo__get_sum');
  expect(await textFrom(connection, 'get_sum', { a: 2, b: 3 })).toContain('is 5');
  const long = 'é😀'.repeat(100_000);
  expect(await textFrom(connection, 'echo', { message: long })).toBe(`Echo: ${long}`);

  const progress = [];
  const onProgress = (report) => progress.push(report.progress);
  await connection.call('trigger-long-running-operation', { duration: 0.03, steps: 3 }, { onProgress });
  expect(progress).toEqual([1, 2, 3]);

  const { resources } = JSON.parse(await textFrom(connection, 'list_resources'));
  expect(await textFrom(connection, 'read_resource', { uri: resources[0].uri })).toContain(resources[0].uri);
  expect(await textFrom(connection, 'list_prompts')).toContain('args-prompt');
  expect(
    await textFrom(connection, 'get_prompt', { name: 'args-prompt', arguments: { city: 75 } }),
  ).toContain('75');
  const image = await shapeResult(await connection.call('get-tiny-image'));
  expect(image.content).toContainEqual(expect.objectContaining({ type: 'image', mimeType: 'image/png' }));

  const onElicit = async () => ({ action: 'accept' as const, content: { name: 'The owner' } });
  expect(await textFrom(connection, 'trigger-elicitation-request', {}, { onElicit })).toContain('The owner');
  expect(await textFrom(connection, 'trigger-elicitation-request')).toContain('decline');
  expect(namesOf(connection.tools)).not.toContain('trigger-sampling-request');
});

test('each question goes to the call that caused it', async () => {
  const connection = await connect(remote(everything.url, access), {}, { elicitation: true });
  const bothAsked = Promise.withResolvers<void>();
  let asked = 0;
  const askAs = (name) =>
    textFrom(
      connection,
      'trigger-elicitation-request',
      {},
      {
        async onElicit() {
          if (++asked === 2) bothAsked.resolve();
          await bothAsked.promise;
          return { action: 'accept', content: { name } };
        },
      },
    );
  const answers = await Promise.all([askAs('The owner'), askAs('A colleague')]);
  expect(answers).toEqual([expect.stringContaining('The owner'), expect.stringContaining('A colleague')]);
});

test('sampling works when the caller opts in', async () => {
  const onSample = async () => ({
    role: 'assistant' as const,
    model: 'm',
    content: { type: 'text' as const, text: 'Sampled' },
  });
  const connection = await connect(remote(everything.url, access), {}, { onSample });
  expect(await textFrom(connection, 'trigger-sampling-request', { prompt: 'Hi' })).toContain('Sampled');
});

test('diagnosis finds the transport that works', async () => {
  const asHttp = await diagnose('demo', remote(everything.sseUrl, access), ports);
  expect(asHttp).toMatchObject({ ok: false, worksWith: 'sse' });
  expect(asHttp.steps.at(-1)).toMatchObject({ name: 'handshake', fix: 'Set transport: sse, which works.' });
  const asSse = await diagnose('demo', remote(everything.url, { ...access, transport: 'sse' }), ports);
  expect(asSse).toMatchObject({ ok: false, worksWith: 'http' });
});

test('server-filesystem reads a file, and has no wrappers because it declares no resources', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'roost-mcp-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'note.txt'), 'Buy seed');
  const connection = await connect(official('server-filesystem', folder));
  expect(await textFrom(connection, 'read_text_file', { path: join(folder, 'note.txt') })).toBe('Buy seed');
  expect(connection.tools.filter((tool) => tool.wrapper)).toEqual([]);
});

describe('the current SDK', () => {
  async function overHttp(options, hidesDiscovery = false) {
    const handler = closedAfterTest(createMcpHandler(() => makeServer(options)));
    const server = await listen(async (request, response) => {
      if (hidesDiscovery && request.headers['mcp-method']) return response.writeHead(500).end();
      const gone = new AbortController();
      response.on('close', () => gone.abort());
      const { method, headers } = request as any;
      const body = method === 'POST' ? await text(request) : undefined;
      const reply = await handler.fetch(
        new Request(server.origin, { method, headers, body, signal: gone.signal }),
      );
      response.writeHead(reply.status, Object.fromEntries(reply.headers));
      for await (const chunk of reply.body ?? []) response.write(chunk);
      return response.end();
    });
    return { handler, entry: remote(closedAfterTest(server).origin) };
  }

  test.each(['http', 'stdio', 'in-process'])(
    'calls, questions, progress and cancelling work over %s',
    async (transport) => {
      const onCancelled = vi.fn();
      const entries = {
        http: async () => (await overHttp({ onCancelled })).entry,
        stdio: () => program('current-sdk-server.mjs'),
        'in-process': () => ({ transport, app: 'notes' }),
      };
      const inProcess = () => makeServer({ onCancelled });
      const connection = await connect(await entries[transport](), { inProcess }, { elicitation: true });
      expect(connection.server?.protocolVersion).toBe(
        transport === 'in-process' ? '2025-11-25' : '2026-07-28',
      );
      expect(await textFrom(connection, 'where', { region: ' Zürich' })).toBe('in  Zürich');
      expect(await textFrom(connection, 'read_resource', { uri: new URL('note://één').href })).toContain(
        'A note',
      );
      const onElicit = async () => ({ action: 'accept' as const, content: { name: 'owner' } });
      expect(await textFrom(connection, 'greet', {}, { onElicit })).toBe('accept: hello owner');

      const stop = new AbortController();
      const hanging = connection.call('hang', {}, { signal: stop.signal, onProgress: () => stop.abort() });
      await expect(hanging).rejects.toMatchObject({ code: 'cancelled', outcome: 'unknown' });
      await expect.poll(() => onCancelled.mock.calls.length).toBe(transport === 'stdio' ? 0 : 1);
    },
  );

  test('an unanswered question ends with its call', async () => {
    const connection = await connect(
      { ...(await overHttp({})).entry, timeoutSeconds: 1 },
      {},
      { elicitation: true },
    );
    const signals: AbortSignal[] = [];
    const onElicit = (_request, signal) => new Promise<never>(() => signals.push(signal));
    await expect(connection.call('greet', {}, { onElicit })).rejects.toMatchObject({ code: 'call_timeout' });
    expect(signals.filter((signal) => !signal.aborted)).toEqual([]);
  });

  test('a stateless server announces new tools', async () => {
    const extraTools: string[] = [];
    const { handler, entry } = await overHttp({ extraTools });
    const connection = await connect(entry);
    extraTools.push('fresh');
    handler.notify.toolsChanged();
    await expect.poll(() => namesOf(connection.tools)).toContain('fresh');
  });

  test('a server that fails on the probe is spoken to in the older protocol', async () => {
    const connection = await connect((await overHttp({}, true)).entry);
    expect(connection.server?.protocolVersion).toBe('2025-11-25');
    expect(await textFrom(connection, 'where', { region: 'north' })).toBe('in north');
  });
});
