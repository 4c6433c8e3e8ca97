import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import {
  giveToSandboxUser,
  type Sandbox,
  type SandboxOptions,
  spawnSandboxed,
  spawnSupervisor,
} from '#sandbox';
import { type HermesProcess, keepTail } from './hermes-process.ts';

/** Where a forked Hermes connects, three times, for its stdin, stdout and stderr. */
const STDIO_SOCKET = '/run/roost/stdio.sock';
const START_TIMEOUT_MS = 120_000;
const FORK_TIMEOUT_MS = 30_000;

/**
 * A process that has imported Hermes once, and forks a copy of itself into each new sandbox. It is told
 * nothing but that sandbox's pid, because every copy inherits its memory.
 */
export class Launcher {
  readonly #supervisor: Sandbox;
  readonly #lastWords: () => string;
  readonly #gone = new AbortController();

  private constructor(supervisor: Sandbox) {
    this.#supervisor = supervisor;
    this.#lastWords = keepTail(supervisor.stderr);
    void supervisor.exited.then(() =>
      this.#gone.abort(new Error(`The launcher ended. ${this.#lastWords()}`)),
    );
  }

  static async start(options: SandboxOptions): Promise<Launcher> {
    const launcher = new Launcher(await spawnSupervisor(options));
    const timer = setTimeout(() => launcher.#supervisor.kill(), START_TIMEOUT_MS);
    try {
      await once(launcher.#supervisor.stdout, 'data', { signal: launcher.#gone.signal });
      return launcher;
    } finally {
      clearTimeout(timer);
    }
  }

  get pid(): number {
    return this.#supervisor.pid;
  }

  get alive(): boolean {
    return !this.#gone.signal.aborted;
  }

  async fork(options: SandboxOptions, socketFolder: string): Promise<HermesProcess> {
    const socketPath = join(socketFolder, 'stdio.sock');
    const streams: Socket[] = [];
    const server = createServer((socket) => {
      socket.on('error', () => {});
      if (streams.push(socket) === 3) server.emit('complete');
    });
    let sandbox: Sandbox | undefined;
    let timer: NodeJS.Timeout | undefined;
    let complaint = (): string => '';
    try {
      await once(server.listen(socketPath), 'listening');
      await giveToSandboxUser(socketPath);
      sandbox = await spawnSandboxed({
        ...options,
        // It says when the sandbox is ready, keeps it open, and carries the environment for Hermes.
        command: '/bin/sh',
        args: ['-c', 'echo && read -r line'],
        mounts: [...(options.mounts ?? []), { source: socketPath, target: STDIO_SOCKET }],
        supervisorPid: this.pid,
      });
      complaint = keepTail(sandbox.stderr);
      const ended = new AbortController();
      void sandbox.exited.then(() => ended.abort());
      const signal = AbortSignal.any([this.#gone.signal, ended.signal]);
      await once(sandbox.stdout, 'data', { signal });
      // A launcher that hangs is ended, so that the next wake replaces it.
      timer = setTimeout(() => this.#supervisor.kill(), FORK_TIMEOUT_MS);
      this.#supervisor.stdin.write(`${sandbox.pid}\n`);
      await once(server, 'complete', { signal });
      sandbox.adopt();
      const [stdin, stdout, stderr] = streams as [Socket, Socket, Socket];
      return { startedBy: 'fork', sandbox, stdin, stdout, lastWords: keepTail(stderr) };
    } catch (error) {
      sandbox?.kill();
      for (const stream of streams) stream.destroy();
      await sandbox?.exited;
      throw new Error(`Hermes could not be forked. ${complaint()} ${this.#lastWords()}`, { cause: error });
    } finally {
      clearTimeout(timer);
      server.close();
    }
  }

  /** Bots that it has forked stay awake. */
  async close(): Promise<void> {
    this.#supervisor.kill();
    await this.#supervisor.exited;
  }
}
