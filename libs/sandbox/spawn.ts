import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { PassThrough, pipeline, type Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type RoostError, unavailable } from '#errors';
import { type BwrapPlan, FIRST_INPUT_FD, INFO_FD, mountsOf, planBwrap } from './bwrap-plan.ts';
import { currentPolicy } from './host-policy.ts';
import { closeInheritedDescriptors } from './inherited-descriptors.ts';
import type { SandboxOptions } from './options.ts';
import { type HostProcess, processTree, readProcess } from './process-tree.ts';
import { type Descent, planDescent } from './sandbox-user.ts';
import { killIfOrphaned } from './undertaker.ts';
import { Warden } from './warden.ts';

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
  /** Why it was ended, if it passed a limit. The same words are the last on `stderr`. */
  breach(): RoostError | undefined;
  /** Call it after a supervisor's process has entered, to bring that under the limits. */
  adopt(): void;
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
  const descent = await planDescent(mountsOf(options)).catch((error: unknown) => {
    throw sandboxFailure(messageOf(error), error);
  });
  const policy = currentPolicy();
  const warden = policy && role === 'sandbox' ? new Warden(policy, options) : undefined;
  try {
    return await launch(options, descent, planBwrap(options, descent.mounts, role, warden?.prefix), warden);
  } catch (error) {
    await warden?.dismiss();
    throw error;
  }
}

async function launch(
  options: SandboxOptions,
  { wrapper, user }: Descent,
  { args, inputs }: BwrapPlan,
  warden: Warden | undefined,
): Promise<Sandbox> {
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
  void ended.then(killIfOrphaned(-child.pid!));
  // Node discards the output of a child that ends before anybody reads it.
  const stdout = pipeline(child.stdout, new PassThrough(), () => {});
  const stderr = child.stderr.pipe(new PassThrough(), { end: false });
  const drained = finished(child.stderr, { writable: false }).catch(() => {});
  stderr.once('close', () => child.stderr.destroy());
  // Bubblewrap waits for its arguments, so whatever it starts inherits these.
  try {
    warden?.cgroup?.add(child.pid!);
  } catch (error) {
    child.kill('SIGKILL');
    throw sandboxFailure(messageOf(error), error);
  }
  // If the machine runs out of memory, a sandbox should go rather than the worker. Not every kernel has this file.
  await writeFile(`/proc/${child.pid}/oom_score_adj`, '500').catch(() => {});
  const send = (index: number): void =>
    void (child.stdio[FIRST_INPUT_FD + index] as Writable).end(inputs[index]);
  send(inputs.length - 1);
  const pid = await firstPid(child.stdio[INFO_FD] as Readable);
  if (pid === undefined) {
    void drained.then(() => stderr.end());
    throw sandboxFailure(await text(stderr).catch(messageOf));
  }
  const sandbox = control(pid, ended, warden);
  // Once it has its files it leaves bubblewrap's process group, so it must be known by its own pid first.
  void sandbox.exited.then(killIfOrphaned(pid));
  for (let index = 0; index < inputs.length - 1; index++) send(index);

  warden?.watch(pid, () => sandbox.kill());
  // A cgroup's breach is known only after the end.
  void Promise.all([sandbox.exited, drained]).then(() => {
    const breach = sandbox.breach();
    if (stderr.writable) stderr.end(breach && `\n${breach.message} ${breach.fix}\n`);
  });
  return { stdin: child.stdin, stdout, stderr, ...sandbox };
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

function control(
  pid: number,
  ended: Promise<SandboxExit>,
  warden: Warden | undefined,
): Omit<Sandbox, 'stdin' | 'stdout' | 'stderr'> {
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
    await warden?.dismiss();
    return exit;
  });
  const pids = (): number[] => processes().map((p) => p.pid);
  const adopt = (): void => {
    if (warden?.cgroup) for (const member of pids()) warden.cgroup.add(member);
  };
  return { pid, exited, kill, processes, pids, adopt, breach: () => warden?.breach };
}
