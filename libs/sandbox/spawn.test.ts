import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ensureAgentPrograms } from '#toolchain';
import {
  checkSandboxSupport,
  createSocketFolder,
  giveToSandboxUser,
  type SandboxOptions,
  seccompFilter,
  spawnSandboxed,
} from './index.ts';

const agentPrefix = await ensureAgentPrograms(() => {});
const isRunning = (pid: number) => existsSync(`/proc/${pid}/ns/mnt`);

async function run(script: string, options: Partial<SandboxOptions> = {}) {
  const sandbox = await spawnSandboxed({
    agentPrefix,
    command: 'bash',
    args: ['--norc', '-c', script],
    ...options,
  });
  const { code } = await sandbox.exited;
  return { code, output: (await text(sandbox.stdout)) + (await text(sandbox.stderr)) };
}

test('gives the output and status of a command, even to a late reader', async () => {
  const options = { env: { NAME: 'a "b" $c' }, files: { '/opt/note': 'noted\n' } };
  expect(await run('id -un; echo "$NAME"; cat /opt/note; exit 7', options)).toEqual({
    code: 7,
    output: 'bot\na "b" $c\nnoted\n',
  });
  await expect(run('', { env: { NAME: 'a\0--share-net' } })).rejects.toMatchObject({
    code: 'sandbox_invalid_text',
  });
});

test('mounts a folder from below a closed one, writable only if asked', async () => {
  const closed = await mkdtemp(join(tmpdir(), 'roost-test-'));
  onTestFinished(() => rm(closed, { recursive: true }));
  const source = join(closed, 'a folder');
  await mkdir(source);
  await giveToSandboxUser(source);
  const mounts = [
    { source, target: '/open', writable: true },
    { source, target: '/shut' },
  ];
  expect((await run('echo yes >/open/file; echo no >/shut/file', { mounts })).output).toContain('Read-only');
  expect(await readFile(join(source, 'file'), 'utf8')).toBe('yes\n');
});

test('bridges a port to a socket', async () => {
  const folder = await createSocketFolder();
  const socketPath = join(folder, 'test.sock');
  const server = createServer((socket) => socket.end('bridged'));
  onTestFinished(() => rm(folder, { recursive: true }).finally(() => server.close()));
  await once(server.listen(socketPath), 'listening');
  await giveToSandboxUser(socketPath);
  const bridges = [5432, 8700].map((port) => ({ port, socketPath }));
  const { output } = await run('cat </dev/tcp/127.0.0.1/5432; cat </dev/tcp/127.0.0.1/8700', { bridges });
  expect(output).toBe('bridgedbridged');
});

test('ends every process when killed, and keeps variables out of the process list', async () => {
  const args = ['-c', 'setsid sleep 600 & echo; wait'];
  const sandbox = await spawnSandboxed({ agentPrefix, command: 'sh', args, env: { TOKEN: 'planted' } });
  await once(sandbox.stdout, 'data');
  const pids = sandbox.pids();
  expect(pids).toHaveLength(3);
  expect(readFileSync(`/proc/${sandbox.pid}/cmdline`, 'utf8')).not.toContain('planted');
  sandbox.kill();
  await sandbox.exited;
  expect(pids.filter(isRunning)).toEqual([]);
});

test('inherits no descriptor from its parent, and dies with it', async () => {
  const options = {
    agentPrefix,
    command: 'sh',
    args: ['-c', 'echo $(ls /proc/$$/fd/ | grep 40)none; sleep 600'],
  };
  const program = `
    const { spawnSandboxed } = await import('#sandbox');
    const sandbox = await spawnSandboxed(${JSON.stringify(options)});
    sandbox.stdout.on('data', (data) => console.log(sandbox.pid + ' ' + data));`;
  const stdio: any[] = ['ignore', 'pipe', 'inherit', ...Array(37).fill('ignore'), openSync('/dev/null', 'r')];
  const parent = spawn(process.execPath, ['--input-type=module', '-e', program], {
    stdio,
  });
  const [pid, leaked] = String(await once(parent.stdout!, 'data')).split(/\s/);
  expect(isRunning(Number(pid))).toBe(true);
  parent.kill('SIGKILL');
  expect(leaked).toBe('none');
  await expect.poll(() => isRunning(Number(pid))).toBe(false);
});

test('leaves no process if its parent dies while it is being built', async () => {
  const marker = `half-built-${process.pid}`;
  const options = { agentPrefix, command: 'sh', args: ['-c', 'sleep 120', marker] };
  const program = `
    const { spawnSandboxed } = await import('#sandbox');
    await Promise.race(Array.from({ length: 8 }, () => spawnSandboxed(${JSON.stringify(options)})));
    process.kill(process.pid, 'SIGKILL');`;
  const parent = spawn(process.execPath, ['--input-type=module', '-e', program], { stdio: 'inherit' });
  expect(await once(parent, 'exit')).toEqual([null, 'SIGKILL']);
  const commandOf = (pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
  const left = async () =>
    (await Promise.all((await readdir('/proc')).map(commandOf))).filter((command) =>
      command.includes(marker),
    );
  await expect.poll(left).toEqual([]);
});

test('refuses user namespaces and tracing, and allows threads', async () => {
  const script = `
import ctypes, errno, threading
libc = ctypes.CDLL(None, use_errno=True)
for call in (lambda: libc.unshare(0x10000000), lambda: libc.ptrace(0, 0, 0, 0)):
    print(call(), errno.errorcode[ctypes.get_errno()])
threading.Thread(target=print, args=["thread"]).start()`;
  const { output } = await run('python /opt/calls.py', { files: { '/opt/calls.py': script } });
  expect(output).toBe('-1 EPERM\n-1 EPERM\nthread\n');
});

test.each([
  { arch: 'x64', audit: 0xc000003e, read: 0, clone: 56, mount: 165, socket: 41 },
  { arch: 'arm64', audit: 0xc00000b7, read: 63, clone: 220, mount: 40, socket: 198 },
])('the filter for $arch decides by architecture, call and argument', ({ arch, audit, ...calls }) => {
  const filter = seccompFilter(arch);
  const errnoOf = (call: number, argument = 0, architecture = audit) => {
    for (let at = 0, value = 0; ; at += 8) {
      const [code, operand] = [filter.readUInt16LE(at), filter.readUInt32LE(at + 4)];
      if (code === 0x06) return operand & 0xffff;
      if (code === 0x20) value = { 0: call, 4: architecture, 16: argument }[operand]!;
      else
        at +=
          8 *
          filter[
            at + ({ 0x15: value === operand, 0x35: value >= operand, 0x45: value & operand }[code] ? 2 : 3)
          ];
    }
  };
  expect([errnoOf(calls.read), errnoOf(calls.clone, 0x100), errnoOf(calls.socket, 2)]).toEqual([0, 0, 0]);
  expect([errnoOf(calls.mount), errnoOf(calls.clone, 0x1000_0100), errnoOf(calls.socket, 40)]).toEqual([
    1, 1, 97,
  ]);
  expect([errnoOf(435), errnoOf(0x4000_0000), errnoOf(calls.read, 0, 0x4000_0003)]).toEqual([38, 38, 38]);
});

test('says how to mend a host where no sandbox starts', async () => {
  await checkSandboxSupport(agentPrefix);
  await expect(checkSandboxSupport('/no/such/prefix')).rejects.toMatchObject({
    code: 'sandbox_unsupported',
    fix: expect.stringContaining('user namespaces'),
  });
});
