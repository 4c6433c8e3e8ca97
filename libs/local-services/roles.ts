import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { unavailable } from '#errors';
import { cacheDir, packagePath } from '#toolchain';
import { asService, type Service } from './child.ts';

/**
 * On a large machine V8 lets garbage grow to several times what is in use, which looks like a leak.
 * It also takes to making a call's objects in the old generation, where they keep all that the call touched.
 * deploy/container/roost has the same flags.
 */
const HEAP_FLAGS = {
  api: ['--max-semi-space-size=16', '--heap-growing-percent=20'],
  worker: ['--max-semi-space-size=32', '--heap-growing-percent=50', '--no-allocation-site-pretenuring'],
};

export interface RoostProcess extends Service {
  /** What the process reported when it was ready. */
  ready: Record<string, string | undefined>;
}

/** Starts the API or a worker and waits until it is ready. It stops by itself if this process dies. */
export async function startRole(
  role: 'api' | 'worker',
  env: NodeJS.ProcessEnv,
  log: Writable,
): Promise<RoostProcess> {
  const child = fork(packagePath('dist/server', `${role}.js`), {
    // Compiled modules are kept between starts.
    env: { NODE_COMPILE_CACHE: join(cacheDir(), 'compiled'), ...env },
    detached: true,
    silent: true,
    execArgv: HEAP_FLAGS[role],
  });
  child.stdout?.pipe(log, { end: false });
  child.stderr?.pipe(log, { end: false });
  let complaints = '';
  const collect = (chunk: Buffer): void => void (complaints += chunk.toString());
  child.stderr?.on('data', collect);

  const service = asService(child, 'SIGTERM');
  const [message] = await Promise.race([once(child, 'message'), once(child, 'close')]);
  child.stderr?.off('data', collect);
  const ready = (message as Pick<RoostProcess, 'ready'> | null)?.ready;
  if (ready) return { ...service, ready };
  throw unavailable(
    'service_failed',
    `The ${role} did not start:\n${complaints.trim()}`,
    'Mend that, then start again.',
  );
}
