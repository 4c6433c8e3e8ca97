import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { unavailable } from '#errors';

export interface Service {
  pid: number;
  exited: Promise<void>;
  stop(): Promise<void>;
}

const KEPT_OUTPUT = 2000;

/** Below the range that the kernel hands out by itself, so that nothing takes the port before its server starts. */
export async function freePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}

export function asService(child: ChildProcess, stopSignal: NodeJS.Signals): Service {
  const exited = new Promise<void>((resolve) =>
    child.on('exit', () => resolve()).on('error', () => resolve()),
  );
  const stop = (): Promise<void> => {
    child.kill(stopSignal);
    return exited;
  };
  return { pid: child.pid ?? 0, exited, stop };
}

/** Starts a server in its own process group, so that Ctrl-C reaches only the supervisor, which stops things in order. */
export async function startServer(
  name: string,
  [program = '', ...args]: string[],
  options: { ready: RegExp; input?: string },
): Promise<Service> {
  const child = spawn(program, args, {
    detached: true,
    cwd: '/',
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
  });
  const service = asService(child, 'SIGINT');
  child.stdin.on('error', () => {}).end(options.input);
  let output = '';
  await new Promise<void>((resolve, reject) => {
    const collect = (chunk: Buffer | Error): void => {
      output += chunk.toString();
      if (options.ready.test(output)) resolve();
      output = output.slice(-KEPT_OUTPUT);
    };
    child.stdout.on('data', collect);
    child.stderr.on('data', collect);
    child.on('error', collect).on('close', () => {
      reject(
        unavailable(
          'service_failed',
          `${name} did not start:\n${output.trim()}`,
          'Mend that, then start again.',
        ),
      );
    });
  });
  return service;
}

/** Put before a command, it makes the kernel stop that command if the supervisor is killed. */
export const DIE_WITH_PARENT = ['setpriv', '--pdeathsig', 'INT'];
