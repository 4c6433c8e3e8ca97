import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { readdir, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { invalid, messageOf } from '#errors';
import { forkCeiling, type SandboxLimits } from './limits.ts';

const CPU_PERIOD_MICROSECONDS = 100_000;

export async function prepareCgroups(parent: string, prefix: string): Promise<void> {
  try {
    // `r+` creates nothing, so an ordinary folder is refused.
    await writeFile(join(parent, 'cgroup.subtree_control'), '+memory +pids +cpu', { flag: 'r+' });
    for (const name of await readdir(parent)) if (name.startsWith(prefix)) await rmdir(join(parent, name));
  } catch (error) {
    throw invalid(
      'invalid_setting',
      `ROOST_SANDBOX_CGROUP cannot be used: ${messageOf(error)}`,
      'Name an empty cgroup (version 2) that is delegated with memory, pids and cpu, or leave it unset.',
    );
  }
}

/** One sandbox's cgroup. The kernel slows it at its CPU limit, and ends all of it at its memory limit. */
export class Cgroup {
  private readonly folder: string;

  constructor(prefix: string, limits: SandboxLimits) {
    this.folder = mkdtempSync(prefix);
    this.set('memory.max', limits.memoryMegabytes * 2 ** 20);
    this.set('memory.oom.group', 1);
    this.set('pids.max', forkCeiling(limits));
    this.set('cpu.max', `${Math.round(limits.cpus * CPU_PERIOD_MICROSECONDS)} ${CPU_PERIOD_MICROSECONDS}`);
  }

  add(pid: number): void {
    try {
      this.set('cgroup.procs', pid);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }

  ranOutOfMemory(): boolean {
    return /^oom [1-9]/m.test(readFileSync(join(this.folder, 'memory.events'), 'latin1'));
  }

  remove(): Promise<void> {
    return rmdir(this.folder);
  }

  private set(file: string, value: string | number): void {
    writeFileSync(join(this.folder, file), String(value));
  }
}
