import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareCgroups } from './cgroup.ts';
import type { Limit, SandboxLimits } from './limits.ts';

export interface SandboxPolicy {
  /** Short, and the same after a restart. It marks what this process leaves on the machine. */
  owner: string;
  limits: SandboxLimits;
  onBreach(limit: Limit): void;
  /** A sandbox could not be measured, or cleared away. */
  onProblem(error: unknown): void;
}

let policy: SandboxPolicy | undefined;

/** Applies to every sandbox that this process starts from now on. It also removes what a crash of the same owner left. */
export async function governSandboxes(next: SandboxPolicy): Promise<void> {
  policy = next;
  for (const name of await readdir(tmpdir())) {
    if (name.startsWith(ownPrefix()))
      await rm(join(tmpdir(), name), { recursive: true, force: true }).catch((error: unknown) =>
        next.onProblem(error),
      );
  }
  if (next.limits.cgroup) await prepareCgroups(next.limits.cgroup, ownPrefix(), next.limits);
}

export function currentPolicy(): SandboxPolicy | undefined {
  return policy;
}

export function ownPrefix(): string {
  return policy ? `roost-${policy.owner}-` : 'roost-';
}
