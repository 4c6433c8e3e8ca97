import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { invalid } from '#errors';
import type { ExitStatus, Spawn } from '../ports.ts';
import { settleWithin } from '../timing.ts';

export interface LocalSpawnOptions {
  /** Where the baseline comes from. Default: this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Given to every server, such as variables from a secret source. */
  extraEnv?: Readonly<Record<string, string>>;
}

const BASELINE = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|HERMES_HOME)$/;
const TERMINATE_MS = 2000;

const groups = new Set<number>();

function signalGroup(group: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-group, signal);
  } catch {
    // Every member has already gone.
  }
}

function killGroups(): void {
  for (const group of groups) signalGroup(group, 'SIGKILL');
}

export function baselineEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => BASELINE.test(name)));
}

/** Plain processes with no sandbox: for a person's own configuration, never a customer's. */
export function localSpawn(options: LocalSpawnOptions = {}): Spawn {
  return async (command, args, ownEnv, cwd) => {
    // Node would report this as a missing program.
    if (cwd !== undefined && !existsSync(cwd)) {
      throw invalid(
        'folder_not_found',
        `The working folder ${cwd} does not exist.`,
        'Create it, or correct cwd.',
      );
    }
    const env = { ...baselineEnvironment(options.env ?? process.env), ...options.extraEnv, ...ownEnv };
    // A group of its own, because launchers such as npx leave the real server as a grandchild.
    const child = spawn(command, args, { env, cwd, detached: true, stdio: 'pipe' });
    await once(child, 'spawn');
    const group = child.pid!;
    if (groups.add(group).size === 1) process.on('exit', killGroups);
    const exited = new Promise<ExitStatus>((resolve) => {
      child.once('exit', (code, signal) => {
        signalGroup(group, 'SIGKILL');
        groups.delete(group);
        if (groups.size === 0) process.off('exit', killGroups);
        resolve({ code, signal });
      });
    });
    const kill = async (): Promise<void> => {
      for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
        // After its exit the number may be another process's.
        if (groups.has(group)) signalGroup(group, signal);
        await settleWithin(TERMINATE_MS, exited);
      }
    };
    return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, kill };
  };
}
