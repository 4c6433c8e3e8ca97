// Runs in the guest of run.ts, as an ordinary user, with swap. Every workload stops by itself at a small size.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { release } from 'node:os';
import { text } from 'node:stream/consumers';
import { afterEach, test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import {
  availableMemory,
  createSocketFolder,
  governSandboxes,
  LimitSettings,
  seccompFilter,
  spawnSandboxed,
} from '#sandbox';
import { Launcher } from '../../libs/hermes/launcher.ts';

const PARENT = '/sys/fs/cgroup/service/sandboxes';
const MEGABYTE = 2 ** 20;
const MEMORY = { ROOST_SANDBOX_MEMORY_MEGABYTES: 30 };
const HOG = 'dd if=/dev/zero of=/dev/null bs=60M count=1';
const agentPrefix = process.env.agent!;
const problems: unknown[] = [];

const govern = (env = {}) =>
  governSandboxes({
    owner: 'check',
    limits: LimitSettings.parse({ ROOST_SANDBOX_CGROUP: PARENT, ...env }),
    onBreach() {},
    onProblem: (error) => problems.push(error),
  });
const start = (script: string) => spawnSandboxed({ agentPrefix, command: 'sh', args: ['-c', script] });
const cgroups = () => readdirSync(PARENT).filter((name) => name.startsWith('roost-'));
const read = (file: string) => readFileSync(`${PARENT}/${cgroups()[0]}/${file}`, 'utf8');
const counter = (file: string, key: string) => Number(new RegExp(`^${key} (\\d+)`, 'm').exec(read(file))![1]);

async function run(script: string) {
  const sandbox = await start(script);
  const [stdout, stderr] = await Promise.all([text(sandbox.stdout), text(sandbox.stderr), sandbox.exited]);
  return { stdout, stderr, code: sandbox.breach()?.code };
}

console.log(`Linux ${release()}`);
afterEach(() => assert.deepEqual({ problems, left: cgroups() }, { problems: [], left: [] }));

await test('a memory hog is ended with the reason and does not swap, while a neighbour carries on', async () => {
  await govern(MEMORY);
  const neighbour = await start('cat');
  const { code, stdout, stderr } = await run(`${HOG}; echo unharmed`);
  neighbour.stdin.end('still here');
  assert.equal(await text(neighbour.stdout), 'still here');
  await neighbour.exited;
  assert.deepEqual([code, stdout, neighbour.breach()], ['memory_limit', '', undefined]);
  assert.match(stderr, /more than 30 MB/);
});

await test('files in /tmp count as memory', async () => {
  await govern(MEMORY);
  assert.equal((await run('dd if=/dev/zero of=/tmp/file bs=1M count=60')).code, 'memory_limit');
});

await test("the cgroup refuses a fork bomb's forks, and it is ended with the reason", async () => {
  await govern({ ROOST_SANDBOX_PROCESSES: 8 });
  const sandbox = await start(
    'echo; read go; (for n in $(seq 80); do sleep 200 & done) 2>/dev/null; read never',
  );
  await once(sandbox.stdout, 'data');
  sandbox.stdin.write('\n');
  // The worker stands still meanwhile, so that only the kernel can stop it.
  const deadline = Date.now() + 120_000;
  while (counter('pids.events', 'max') === 0 && Date.now() < deadline)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  const refusals = counter('pids.events', 'max');
  await sandbox.exited;
  assert.ok(refusals > 0);
  assert.equal(sandbox.breach()?.code, 'processes_limit');
});

await test('a busy loop is slowed to its share, and not ended', async (context) => {
  await govern({ ROOST_SANDBOX_CPUS: 0.2, ROOST_SANDBOX_CPU_BURST_SECONDS: 0.01 });
  const sandbox = await start('ulimit -t 20; echo; while :; do :; done');
  await once(sandbox.stdout, 'data');
  const [began, before] = [performance.now(), counter('cpu.stat', 'usage_usec')];
  await delay(8000);
  const share = (counter('cpu.stat', 'usage_usec') - before) / 1000 / (performance.now() - began);
  const throttled = counter('cpu.stat', 'nr_throttled');
  sandbox.kill();
  await sandbox.exited;
  context.diagnostic(`It had ${share.toFixed(3)} of a CPU, with a limit of 0.2.`);
  assert.ok(throttled > 0 && share < 0.3);
  assert.equal(sandbox.breach(), undefined);
});

await test('what the launcher forks into a sandbox is in its cgroup', async () => {
  await govern(MEMORY);
  // The real launcher, with a hog in the place of Hermes, which would take minutes to import here.
  const files = {
    '/opt/launcher.py': readFileSync('glue/launcher.py'),
    '/opt/roost_confine.py': readFileSync('glue/roost_confine.py'),
    '/opt/seccomp.bpf': seccompFilter(),
    '/opt/roost_patches.py': 'def apply(): pass',
    '/opt/roost_preload.py': 'load = forget_template = lambda: None',
    '/opt/roost_main.py': 'def run(): input(); held = b"x" * 60_000_000',
  };
  const options = { agentPrefix, command: 'python', args: ['-S', '/opt/launcher.py'], files };
  const launcher = await Launcher.start(options);
  const { sandbox, stdin, stdout } = await launcher.fork(options, await createSocketFolder());
  stdin.end('\n');
  await text(stdout);
  sandbox.kill();
  await Promise.all([sandbox.exited, launcher.close()]);
  assert.equal(sandbox.breach()?.code, 'memory_limit');
});

await test('a start clears away what a crash left, with any process in it', async () => {
  mkdirSync(`${PARENT}/roost-check-left`);
  const stray = spawn('sleep', ['200']);
  writeFileSync(`${PARENT}/roost-check-left/cgroup.procs`, String(stray.pid));
  const [[, signal]] = await Promise.all([once(stray, 'exit'), govern()]);
  assert.equal(signal, 'SIGKILL');
});

await test('a cgroup that cannot be used is refused at the start', async () => {
  for (const unusable of ['/sys/fs/cgroup/apart', '/sys/fs/cgroup/service/worker', '/sys/fs/cgroup'])
    await assert.rejects(govern({ ROOST_SANDBOX_CGROUP: unusable }), { code: 'invalid_setting' });
});

await test('free memory is the room under the limit above, where cached files count as free', async (context) => {
  await govern();
  const before = availableMemory();
  writeFileSync('/tmp/held', Buffer.alloc(40 * MEGABYTE));
  const after = availableMemory();
  rmSync('/tmp/held');
  const unused = 600 * MEGABYTE - Number(readFileSync(`${PARENT}/../memory.current`, 'utf8'));
  const figures = { before, after, unused, now: availableMemory(), node: process.availableMemory() };
  context.diagnostic(JSON.stringify(figures));
  assert.ok(before < 600 * MEGABYTE && after < before - 30 * MEGABYTE);
  assert.ok(figures.now > unused + 20 * MEGABYTE);
});
