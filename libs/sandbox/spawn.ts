import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { PassThrough, pipeline, type Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type RoostError, unavailable } from '#errors';
import { FIRST_INPUT_FD, INFO_FD, mountsOf, planBwrap } from './bwrap-plan.ts';
import { closeInheritedDescriptors } from './inherited-descriptors.ts';
import type { SandboxOptions } from './options.ts';
import { type HostProcess, processTree, readProcess } from './process-tree.ts';
import { planDescent } from './sandbox-user.ts';

export interface SandboxExit {
  /** The command's exit status; 128 plus the signal's number if it was killed. */
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Sandbox {
  stdin: Writable;
  stdout: Readable;
  /** Read it, or the command blocks once the buffer is full. */
  stderr: Readable;
  /** The host pid of the sandbox's first process. */
  pid: number;
  /** Resolves, and never rejects, once the command has ended and no process of the sandbox is left. */
  exited: Promise<SandboxExit>;
  /** Ends every process at once. */
  kill(): void;
  processes(): HostProcess[];
  pids(): number[];
}

/** Runs a command with no network, no capabilities and no view of the host beyond its system programs. */
export function spawnSandboxed(options: SandboxOptions): Promise<Sandbox> {
  return start(options, 'sandbox');
}

/**
 * Runs trusted code that is to enter the sandboxes started with its pid as `supervisorPid`. It has their
 * file layout and no network, but sees the host's processes and has no filter: never give it tenant code.
 */
export function spawnSupervisor(options: SandboxOptions): Promise<Sandbox> {
  return start(options, 'supervisor');
}

export function sandboxFailure(detail: string, cause?: unknown): RoostError {
  return unavailable(
    'sandbox_failed',
    `The sandbox could not be started: ${detail.trim() || 'it ended without a message'}`,
    'Ask the operator to run `roost doctor` on the worker.',
    cause,
  );
}

async function start(options: SandboxOptions, role: 'sandbox' | 'supervisor'): Promise<Sandbox> {
  const { wrapper, user, mounts } = await planDescent(mountsOf(options)).catch((error: unknown) => {
    throw sandboxFailure(messageOf(error), error);
  });
  const { args, inputs } = planBwrap(options, mounts, role);
  // A process holds every capability in the user namespaces made below its own, which lets it enter them.
  const nesting = options.supervisorPid
    ? ['nsenter', `--user=/proc/${options.supervisorPid}/ns/user`, '--preserve-credentials']
    : [];
  const descriptors = FIRST_INPUT_FD + inputs.length;
  const [program = '', ...words] = [
    ...closeInheritedDescriptors(descriptors),
    ...wrapper,
    ...nesting,
    `${options.agentPrefix}/bin/bwrap`,
    ...args,
  ];
  const child = spawn(program, words, {
    ...user,
    cwd: '/',
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
    // Ctrl-C in the operator's terminal is for Roost, which then ends its sandboxes in good order.
    detached: true,
    stdio: Array.from({ length: descriptors }, () => 'pipe' as const),
  }) as ChildProcessWithoutNullStreams;
  const ended = new Promise<SandboxExit>((resolve) => {
    child.once('exit', (code, signal) => resolve({ code, signal }));
  });
  await new Promise((resolve, reject) => {
    child.once('spawn', resolve).on('error', (error) => reject(sandboxFailure(error.message, error)));
  });
  // A broken pipe only means that the sandbox has ended, which `exited` reports.
  for (const stream of child.stdio) stream?.on('error', () => {});
  for (const [index, content] of inputs.entries()) {
    (child.stdio[FIRST_INPUT_FD + index] as Writable).end(content);
  }

  const streams = { stdin: child.stdin, stdout: retain(child.stdout), stderr: retain(child.stderr) };
  const pid = await firstPid(child.stdio[INFO_FD] as Readable);
  if (pid === undefined) throw sandboxFailure(await text(streams.stderr).catch(messageOf));
  return { ...streams, ...control(pid, ended) };
}

/** Node discards the output of a child that ends before anybody reads it. */
function retain(output: Readable): Readable {
  return pipeline(output, new PassThrough(), () => {});
}

async function firstPid(info: Readable): Promise<number | undefined> {
  let report = '';
  for await (const chunk of info.iterator({ destroyOnReturn: false })) {
    report += String(chunk);
    if (!report.includes('}')) continue;
    info.destroy();
    return (JSON.parse(report) as { 'child-pid': number })['child-pid'];
  }
  return undefined;
}

function control(pid: number, ended: Promise<SandboxExit>): Omit<Sandbox, 'stdin' | 'stdout' | 'stderr'> {
  const first = readProcess(pid);
  const isAlive = (): boolean => first !== undefined && readProcess(pid)?.startedAt === first.startedAt;
  const processes = (): HostProcess[] => (first ? processTree(first) : []);
  // The kernel ends a whole pid namespace with its first process, and finishes that one last.
  const kill = (): void => {
    try {
      if (isAlive()) process.kill(pid, 'SIGKILL');
    } catch {
      // It ended between the two calls.
    }
  };
  const exited = ended.then(async (exit) => {
    kill();
    while (isAlive()) await sleep(5);
    return exit;
  });
  return { pid, exited, kill, processes, pids: () => processes().map((p) => p.pid) };
}
