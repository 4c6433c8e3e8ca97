import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { until } from './measure.ts';

export type Env = Record<string, string | undefined>;

export interface Child extends AsyncDisposable {
  process: ChildProcessWithoutNullStreams;
  pid: number;
  /** The end of what it has printed. */
  output(): string;
  exited: Promise<number | null>;
  /** Fails if the program ends first. */
  until(what: string, holds: () => Promise<boolean> | boolean): Promise<void>;
}

export function start([program = '', ...args]: string[], env: Env = {}): Child {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env } });
  let output = '';
  const keep = (chunk: Buffer): void => void (output = (output + chunk.toString()).slice(-20_000));
  child.stdout.on('data', keep);
  child.stderr.on('data', keep);
  const exited = once(child, 'close').then(([code]) => code as number | null);
  return {
    process: child,
    pid: child.pid!,
    output: () => output,
    exited,
    until: (what, holds) =>
      until(what, () => {
        if (child.exitCode !== null) throw new Error(`${program} ended before ${what}:\n${output}`);
        return holds();
      }),
    async [Symbol.asyncDispose]() {
      child.stdin.destroy();
      child.kill();
      await exited;
    },
  };
}

/** The time that a command takes, with a check of what it printed. */
export async function timeCommand(command: string[], env: Env, expected: RegExp): Promise<number> {
  const started = performance.now();
  const child = start(command, env);
  await child.exited;
  const ms = performance.now() - started;
  if (!expected.test(child.output())) throw new Error(`${command.join(' ')} printed:\n${child.output()}`);
  return ms;
}

export async function startListener(
  command: string[],
  port: number,
  env?: Env,
): Promise<Child & { url: string }> {
  const child = start(command, env);
  await child.until(`port ${port} opened`, async () => {
    const socket = connect(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    return isOpen;
  });
  return { ...child, url: `http://127.0.0.1:${port}/mcp` };
}

export interface Rpc {
  request<Result>(method: string, params?: object): Promise<Result>;
  notify(method: string): void;
  /** Emits each notification's parameters under its method. */
  heard: EventEmitter;
}

/** JSON-RPC over a child's standard streams, which ACP and MCP both are. */
export function rpcWith(child: Child): Rpc {
  const heard = new EventEmitter();
  const write = (message: object): void =>
    void child.process.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  createInterface(child.process.stdout).on('line', (line) => {
    const message = JSON.parse(line) as { id?: number; method?: string; params?: unknown };
    heard.emit(message.method ?? `reply ${message.id}`, message.method ? message.params : message);
  });
  let lastId = 0;
  return {
    heard,
    notify: (method) => write({ method }),
    async request<Result>(method: string, params = {}) {
      write({ id: ++lastId, method, params });
      const [reply] = (await Promise.race([once(heard, `reply ${lastId}`), child.exited.then(() => [])])) as [
        { result?: Result }?,
      ];
      if (reply?.result === undefined) throw new Error(`${method} failed:\n${child.output()}`);
      return reply.result;
    },
  };
}
