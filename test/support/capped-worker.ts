import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir, packagePath } from '#toolchain';
import type { World } from './world.ts';

export const CAP = { diskMegabytes: 300, processMegabytes: 1536, processes: 2000 };

/** Commands that each become the next, so that the worker keeps its pid. Nothing outside it is changed. */
function capped(folder: string) {
  const [uid, gid] = [process.getuid!(), process.getgid!()];
  const mount = `mount -t tmpfs -o size=${CAP.diskMegabytes}m,mode=755 cap "$0" && exec "$@"`;
  const withDisk = ['--mount', 'sh', '-c', mount, folder];
  const limits = (processes: number) => [
    'prlimit',
    `--data=${CAP.processMegabytes * 2 ** 20}`,
    `--nproc=${processes}`,
  ];
  if (uid !== 0) {
    const asBefore = ['unshare', `--map-user=${uid}`, `--map-group=${gid}`];
    return ['unshare', '--map-root-user', ...withDisk, ...asBefore, ...limits(CAP.processes)];
  }
  // Without a user namespace, the processes that the sandbox user already has count too.
  const running = Number(/\/(\d+)/.exec(readFileSync('/proc/loadavg', 'utf8'))![1]);
  return ['unshare', ...withDisk, ...limits(running + CAP.processes)];
}

/** A worker that the kernel holds to `CAP`, with all that it starts, whatever Roost's own limits do. */
export async function startCappedWorker(world: World) {
  const folder = join(world.folder, 'capped');
  mkdirSync(folder);
  const [execPath, ...words] = capped(folder);
  const child = fork(packagePath('dist/server/worker.js'), {
    execPath,
    execArgv: [...words, process.execPath, '--import', join(import.meta.dirname, 'census-preload.mjs')],
    env: { ...world.env, ROOST_DATA_DIR: folder, NODE_COMPILE_CACHE: join(cacheDir(), 'compiled') },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  let log = '';
  child.stdout!.on('data', (chunk) => (log += chunk));
  const exited = once(child, 'exit');
  const [{ ready }] = await Promise.race([once(child, 'message'), exited]);
  return {
    pid: child.pid!,
    id: ready.workerId as string,
    log: () => log,
    /** What is alive in it after a garbage collection. */
    async census(): Promise<{ largeBytes: number; objects: Record<string, number> }> {
      child.kill('SIGUSR2');
      return (await once(child, 'message'))[0];
    },
    stop: () => (child.kill(), exited),
  };
}
