import type { SandboxOptions } from './options.ts';
import { spawnSandboxed } from './spawn.ts';

/** Runs a command that leaves its results in files, and says whether it succeeded in time. */
export async function runSandboxed(options: SandboxOptions, timeoutMs: number): Promise<boolean> {
  const sandbox = await spawnSandboxed(options);
  const timer = setTimeout(() => sandbox.kill(), timeoutMs);
  sandbox.stdin.end();
  sandbox.stdout.resume();
  sandbox.stderr.resume();
  const { code } = await sandbox.exited;
  clearTimeout(timer);
  return code === 0;
}
