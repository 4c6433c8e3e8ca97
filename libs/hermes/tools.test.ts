import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { PICTURE } from '#test/tool-stand-ins';
import { CLARIFY_ANSWER } from '#test/tool-uses';
import { DEFAULT_TOOLSETS, type HermesTools, takeMedia, type ToolHandlers } from './index.ts';
import { startBench } from './testing/bench.ts';

let bench: Awaited<ReturnType<typeof startBench>>;
let tools: HermesTools;
const handlers: ToolHandlers = { onPermission: async () => 'deny', onQuestion: async () => CLARIFY_ANSWER };
const run = (command: string, more = {}) => tools.call('terminal', { command }, { ...handlers, ...more });

beforeAll(async () => {
  bench = await startBench();
  tools = await bench.openTools('bot', {
    toolsets: [...DEFAULT_TOOLSETS, 'vision'],
    hiddenTools: ['session_search'],
    schedulesEndpoint: 'notes',
  });
});
afterAll(() => bench?.close());

test('it lists the tools that are on, with their schemas, and calls no other', async () => {
  expect(tools.tools.find(({ name }) => name === 'terminal')?.inputSchema.required).toEqual(['command']);
  for (const name of ['session_search', 'web_search', 'mcp__notes__echo'])
    await expect(tools.call(name, {}, handlers)).rejects.toMatchObject({ code: 'not_found' });
});

// test/bridge/agent-tools.test.ts runs every tool this way.
test("a tool's own failure is a result", async () => {
  expect(await run('true')).toMatchObject({ ok: true });
  expect(await run('exit 3')).toMatchObject({ ok: false });
});

test('an image comes back as one, and a routed tool is answered by the helper', async () => {
  await bench.host.home('bot').work.write('heron.png', PICTURE);
  const seen = await tools.call(
    'vision_analyze',
    { image_url: '/home/bot/work/heron.png', question: 'What?' },
    handlers,
  );
  expect(seen.images).toEqual([{ mimeType: 'image/png', data: PICTURE.toString('base64') }]);
  expect((await tools.call('cronjob', { action: 'list', text: 'routed' }, handlers)).text).toBe(
    'cronjob routed',
  );
});

test('each of two dangerous commands waits for its own answer, and a yes is not remembered', async () => {
  await run('mkdir -p kept/a gone/a');
  const denial = Promise.withResolvers<'deny'>();
  const asked = vi.fn(() => denial.promise);
  const waiting = run('rm -rf kept', { onPermission: asked });
  await expect
    .poll(() => asked)
    .toHaveBeenCalledWith({ command: 'rm -rf kept', description: expect.any(String) });
  expect(await run('rm -rf gone', { onPermission: async () => 'allow' })).toMatchObject({ ok: true });
  denial.resolve('deny');
  expect(await waiting).toMatchObject({ ok: false });
  expect(await run('rm -rf kept', { onPermission: () => Promise.reject(new Error('gone')) })).toMatchObject({
    ok: false,
  });
  const names = (await bench.host.home('bot').work.list()).map(({ name }) => name);
  expect(names.filter((name) => /kept|gone/.test(name))).toEqual(['kept']);
});

test('a cancelled call ends its command', async () => {
  const stop = new AbortController();
  const sleeping = run('touch began; sleep 600', { signal: stop.signal });
  await expect.poll(() => bench.host.home('bot').work.stat('began')).toBeDefined();
  stop.abort();
  expect((await sleeping).text).toMatch(/interrupted/i);
});

test('it is forked, and confined like an agent', async () => {
  const agent = await bench.wake('bot');
  const confinement = (pid: number) =>
    readFileSync(`/proc/${pid}/status`, 'utf8').match(/^(Cap|NoNewPrivs|Seccomp|Uid).*/gm);
  expect(tools.startedBy).toBe('fork');
  expect(confinement(bench.hermesPid(tools))).toEqual(confinement(bench.hermesPid(agent)));
});

test.for([
  ['Here.\nMEDIA:/home/bot/a b.png', 'Here.', ['/home/bot/a b.png']],
  ['[[audio_as_voice]]\nMEDIA:~/a.ogg', '', ['~/a.ogg']],
  ['See `MEDIA:/a.png`, then MEDIA: /b.png.', 'See , then .', ['/a.png', '/b.png']],
  ['MEDIA:/a.png MEDIA:/b.png', '', ['/a.png', '/b.png']],
  ['```\nMEDIA:/a.png\n```', '```\nMEDIA:/a.png\n```', []],
  ['SOCIAL MEDIA: a list', 'SOCIAL MEDIA: a list', []],
] as const)('the files named in %j', ([reply, text, paths]) => {
  expect(takeMedia(reply)).toEqual({ text, paths });
});
