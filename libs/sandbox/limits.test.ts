// Every workload here stops by itself at a fixed, small size, so a limit that fails harms nothing.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { ensureAgentPrograms } from '#toolchain';
import {
  createSocketFolder,
  giveToSandboxUser,
  governSandboxes,
  LimitSettings,
  spawnSandboxed,
} from './index.ts';

const agentPrefix = await ensureAgentPrograms(console.error);
const folder = mkdtempSync(join(tmpdir(), 'limits-'));
const owner = `t${process.pid}`;
const problems: unknown[] = [];
await giveToSandboxUser(folder);
afterAll(() => rmSync(folder, { recursive: true }));

const govern = (env) =>
  governSandboxes({
    owner,
    limits: LimitSettings.parse(env),
    onBreach() {},
    onProblem: (error) => problems.push(error),
  });

// The kernel's cap, should both fail: 512 MB a process, 64 MB a file, 20 s of CPU, and 200 processes unless fewer are allowed.
const OUTER_CAP = 'ulimit -d 524288 -f 65536 -t 20 || exit; ulimit -u 200 2>/dev/null;';

async function run(env, script: string) {
  await govern(env);
  const mounts = [{ source: folder, target: '/home/server', writable: true }];
  const sandbox = await spawnSandboxed({
    agentPrefix,
    command: 'bash',
    args: ['-c', OUTER_CAP + script],
    mounts,
  });
  const [stdout, stderr] = await Promise.all([text(sandbox.stdout), text(sandbox.stderr), sandbox.exited]);
  expect(problems).toEqual([]);
  return { stdout, stderr, code: sandbox.breach()?.code };
}

const MEMORY = { ROOST_SANDBOX_MEMORY_MEGABYTES: 60 };

test('files in /tmp and /dev/shm count as memory', async () => {
  const fill = 'head -c 40M /dev/zero >/tmp/a; head -c 40M /dev/zero >/dev/shm/b; sleep 20';
  expect(await run(MEMORY, fill)).toMatchObject({
    code: 'memory_limit',
    stderr: expect.stringContaining('60 MB'),
  });
});

test('pages that forks share count once', async () => {
  const script =
    'import os, time\nheld = b"x" * 30_000_000\nos.fork(); os.fork()\nfor _ in range(15): time.sleep(0.1); sum(range(200_000))';
  expect(await run(MEMORY, `python -c '${script}' && echo done`)).toMatchObject({
    code: undefined,
    stdout: 'done\n',
  });
});

test('the kernel refuses forks soon after the limit', async () => {
  const script =
    'import os, time\nfor n in range(100):\n try: os.fork() or (time.sleep(20), os._exit(0))\n except OSError: break\nprint(n, flush=True); time.sleep(20)';
  const { code, stdout } = await run({ ROOST_SANDBOX_PROCESSES: 10 }, `ulimit -u; python -c '${script}'`);
  const [ceiling, forks] = stdout.split('\n').map(Number);
  expect({ code, ceiling }).toEqual({ code: 'processes_limit', ceiling: 42 });
  expect(forks).toBeLessThan(42);
});

test('a sandbox that stays above its share of the processor is ended', async () => {
  const env = { ROOST_SANDBOX_CPUS: 0.01, ROOST_SANDBOX_CPU_BURST_SECONDS: 0.2 };
  expect(await run(env, 'ulimit -t 5; while :; do :; done')).toMatchObject({ code: 'cpu_limit' });
});

test('socket folders that a crash left are removed, and only those of the same owner', async () => {
  await govern({});
  const left = await createSocketFolder();
  const anothers = mkdtempSync(join(tmpdir(), `roost-${owner}x-`));
  await govern({});
  expect([existsSync(left), existsSync(anothers)]).toEqual([false, true]);
  rmSync(anothers, { recursive: true });
});

test('a folder that is no cgroup is refused at the start', async () => {
  await expect(govern({ ROOST_SANDBOX_CGROUP: folder })).rejects.toMatchObject({ code: 'invalid_setting' });
});
