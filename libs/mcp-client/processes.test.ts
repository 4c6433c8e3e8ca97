import { createHook } from 'node:async_hooks';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionSet, fileToolStore, localSpawn, McpConnection } from './index.ts';
import {
  closedAfterTest,
  connect,
  isAlive,
  namesOf,
  ports,
  program,
  QUICK_RETRY,
  remote,
  serve,
  textFrom,
} from './testing/harness.ts';

const folder = mkdtempSync(join(tmpdir(), 'roost-mcp-'));
afterAll(() => rmSync(folder, { recursive: true }));
const quirky = (quirks: string[] = [], rest = {}) => program('quirky-server.mjs', quirks, rest);
const tiny = (rest = {}) => program('tiny-server.sh', [], rest);
const pidOf = async (connection) => Number(await textFrom(connection, 'pid'));
const newSet = (options = {}) =>
  closedAfterTest(new ConnectionSet({ ports: () => ports, retry: QUICK_RETRY, ...options }));

test('a server gets the baseline, its own variables and nothing else, and may print banners', async () => {
  const parent = {
    PATH: process.env.PATH,
    LANG: 'C',
    HERMES_HOME: '/h',
    AWS_SECRET_ACCESS_KEY: 'planted',
    NODE_OPTIONS: '--bad',
  };
  const spawn = localSpawn({ env: parent, extraEnv: { FROM_VAULT: 'v' } });
  const connection = await connect(quirky(['banner'], { env: { OWN: 'o' } }), { spawn });
  const env = JSON.parse(await textFrom(connection, 'env'));
  expect(env).toEqual({ PATH: process.env.PATH, LANG: 'C', HERMES_HOME: '/h', FROM_VAULT: 'v', OWN: 'o' });
});

test('a crash during a call is an unknown outcome, and the server comes back without its orphans', async () => {
  const connection = await connect(quirky());
  const grandchild = Number(await textFrom(connection, 'grandchild'));
  await expect(connection.call('exit')).rejects.toMatchObject({ code: 'server_exited', outcome: 'unknown' });
  await expect.poll(() => connection.state).toBe('connected');
  expect(isAlive(grandchild)).toBe(false);
});

test('closing ends a server that ignores polite requests, and its children', async () => {
  const connection = await connect(quirky(['stubborn']));
  const pids = [await pidOf(connection), Number(await textFrom(connection, 'grandchild'))];
  await connection.close();
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  await expect(connection.call('pid')).rejects.toMatchObject({
    code: 'connection_closed',
    outcome: 'not_run',
  });
});

test('a server that stops answering is replaced', async () => {
  const connection = await connect(quirky([], { keepaliveSeconds: 0.05, connectTimeoutSeconds: 1.5 }));
  await expect.poll(() => connection.state).toBe('connected');
  const pid = await pidOf(connection);
  await connection.call('deafen');
  await expect.poll(() => isAlive(pid)).toBe(false);
  await expect.poll(() => connection.state).toBe('connected');
});

test.each([
  ['an endless line', 'flood'],
  ['a storm of requests', 'pester'],
])('%s fails the call at the limit', async (_name, tool) => {
  const connection = await connect(quirky());
  await expect(connection.call(tool)).rejects.toMatchObject({ code: 'limit_exceeded', outcome: 'unknown' });
});

test.each(['idleTimeoutSeconds', 'maxLifetimeSeconds'])(
  '%s stops a server, but never during a call',
  async (key) => {
    const connection = await connect(quirky([], { [key]: 0.05 }));
    const path = join(folder, key);
    const call = textFrom(connection, 'wait', { path });
    // One with a longer limit, started later, shows that the time has passed.
    const witness = await connect(tiny({ [key]: 0.2 }));
    await expect.poll(() => witness.state).toBe('idle');
    writeFileSync(path, '');
    const pid = Number(await call);
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect(connection.state).toBe('idle');
    expect(namesOf(connection.tools)).toContain('pid');
    expect(await pidOf(connection)).not.toBe(pid);
  },
);

test('a lazy server starts from its saved list, which no other server gets', async () => {
  const toolStore = fileToolStore(join(folder, 'saved', 'demo.json'));
  await (await connect(tiny({ lazy: true }), { toolStore })).close();
  const spawn = vi.fn(ports.spawn);
  const lazy = await connect(tiny({ lazy: true }), { toolStore, spawn });
  expect(lazy).toMatchObject({ state: 'idle', tools: [{ name: 'pid' }] });
  expect(spawn).not.toHaveBeenCalled();
  await Promise.all([pidOf(lazy), pidOf(lazy)]);
  expect(spawn).toHaveBeenCalledOnce();

  const other = await connect({ transport: 'stdio', command: 'false', lazy: true }, { toolStore });
  expect(other).toMatchObject({ state: 'failed', tools: [] });
});

test('a slow server is waited for only so long, and is reported as missing', async () => {
  const path = join(folder, 'start');
  const set = newSet();
  await set.reload({ quick: tiny() });
  const reloading = set.reload({ quick: tiny(), slow: quirky([], { env: { START_WHEN: path } }) });
  expect(await set.ready(50)).toEqual(['slow']);
  writeFileSync(path, '');
  expect(await set.ready(60_000)).toEqual([]);
  await reloading;
});

test('a reload touches only what changed, and sums up once', async () => {
  const log = vi.fn();
  const set = newSet({ log });
  await set.reload({ a: quirky(), b: tiny(), gone: tiny(), off: tiny() });
  const before = await Promise.all(set.connections.map(pidOf));
  const path = join(folder, 'slow-call');
  const slow = textFrom(set.get('a')!, 'wait', { path });

  log.mockClear();
  const broken = { transport: 'stdio' as const, command: 'roost-no-such-program' };
  const report = await set.reload({
    a: quirky(),
    b: tiny({ env: { X: '1' } }),
    off: tiny({ enabled: false }),
    broken,
  });
  expect(report).toMatchObject({
    unchanged: ['a'],
    changed: ['b'],
    removed: ['gone', 'off'],
    added: ['broken'],
  });
  expect(before.map(isAlive)).toEqual([true, false, false, false]);
  expect(report.summary).toMatch(
    /2 of 3 servers ready.*\nbroken failed: The program roost-no-such-program was not found/,
  );
  expect(log.mock.calls.filter(([level]) => level !== 'debug')).toEqual([['warn', report.summary]]);
  expect(set.findTool('mcp__b__pid')?.connection.name).toBe('b');
  writeFileSync(path, '');
  expect(Number(await slow)).toBe(before[0]);
});

test.each([
  [2, 2],
  [0, 6],
])('a discovery concurrency of %i starts %i at once', async (discoveryConcurrency, expected) => {
  const go = Promise.withResolvers<void>();
  const spawn = vi.fn(
    async (...args: Parameters<typeof ports.spawn>) => (await go.promise, ports.spawn(...args)),
  );
  const set = newSet({ discoveryConcurrency, ports: () => ({ spawn }) });
  const reloading = set.reload(
    Object.fromEntries(['a', 'b', 'c', 'd', 'e', 'f'].map((name) => [name, tiny()])),
  );
  await expect.poll(() => spawn.mock.calls.length).toBe(expected);
  go.resolve();
  expect((await reloading).summary).toContain('6 of 6');
});

test('closing during the handshake leaves no process', async () => {
  const exits: Promise<unknown>[] = [];
  const spawn = async (...args: Parameters<typeof ports.spawn>) => {
    const child = await ports.spawn(...args);
    exits.push(child.exited);
    return child;
  };
  const connection = new McpConnection(
    'demo',
    { transport: 'stdio', command: 'sleep', args: ['600'] },
    { spawn },
  );
  const starting = connection.start();
  await expect.poll(() => exits).toHaveLength(1);
  await Promise.all([connection.close(), starting]);
  expect(await Promise.race([exits[0], Promise.resolve('running')])).toEqual({
    code: null,
    signal: 'SIGTERM',
  });
});

test(
  '500 cycles of connect, reload and kill leave no process, socket or timer',
  { timeout: 240_000 },
  async () => {
    const server = await serve();
    const timers = new Map<number, string>();
    const hook = createHook({
      init(id, type) {
        // Counted by hand, because Node does not list timers that would not keep it running.
        const stack = type === 'Timeout' ? new Error().stack! : '';
        if (/mcp-client\/(?!processes\.test|testing)/.test(stack) && !stack.includes('undici'))
          timers.set(id, stack);
      },
      destroy: (id) => void timers.delete(id),
    }).enable();
    onTestFinished(() => void hook.disable());
    const descriptors = () => readdirSync('/proc/self/fd').length;
    const before = { descriptors: descriptors(), hooks: process.listenerCount('exit') };
    const pids: number[] = [];

    const set = newSet();
    for (let cycle = 0; cycle < 500; cycle++) {
      const limits = { timeoutSeconds: 100 + cycle, idleTimeoutSeconds: 600, maxLifetimeSeconds: 600 };
      const report = await set.reload({ local: tiny(limits), remote: remote(server.url, limits) });
      expect(report.failed).toEqual([]);
      pids.push(await pidOf(set.get('local')));
      await set.get('remote')!.call('echo');
      if (cycle % 2 === 0) process.kill(pids.at(-1)!, 'SIGKILL');
    }
    expect(timers.size).toBeGreaterThan(0);
    await set.close();

    expect(new Set(pids).size).toBe(500);
    expect(pids.filter(isAlive)).toEqual([]);
    await expect.poll(() => [server.sockets.size, server.sessions.size]).toEqual([0, 0]);
    await expect.poll(() => [...timers.values()]).toEqual([]);
    await expect.poll(descriptors).toBeLessThanOrEqual(before.descriptors);
    expect(process.listenerCount('exit')).toBe(before.hooks);
  },
);
