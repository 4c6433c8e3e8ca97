import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { readdir, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { invalid, messageOf } from '#errors';
import { forkCeiling, type SandboxLimits } from './limits.ts';

const CPU_PERIOD_MICROSECONDS = 100_000;
const EMPTYING_MS = 30_000;

/** Switches the controllers on, removes what a crash left, and tries whether a process can be moved there. */
export async function prepareCgroups(parent: string, prefix: string, limits: SandboxLimits): Promise<void> {
  try {
    // `r+` creates nothing, so an ordinary folder is refused.
    await writeFile(join(parent, 'cgroup.subtree_control'), '+memory +pids +cpu', { flag: 'r+' });
    const left = (await readdir(parent)).filter((name) => name.startsWith(prefix));
    await Promise.all(left.map((name) => new Cgroup(join(parent, name)).remove()));
    await tryMoving(Cgroup.create(join(parent, prefix), limits));
  } catch (error) {
    throw invalid(
      'invalid_setting',
      `ROOST_SANDBOX_CGROUP cannot be used: ${messageOf(error)}`,
      "Name an empty cgroup (version 2) beside the worker's own, below one that is delegated to its user with memory, pids and cpu. Or leave it unset.",
    );
  }
}

/** The kernel allows a move only to someone who may write to the cgroup above both ends. */
async function tryMoving(cgroup: Cgroup): Promise<void> {
  const probe = spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'] });
  try {
    await once(probe, 'spawn');
    cgroup.add(probe.pid!);
  } finally {
    probe.kill('SIGKILL');
    await cgroup.remove();
  }
}

/** One sandbox's cgroup. The kernel slows it at its CPU limit, and ends all of it at its memory limit. */
export class Cgroup {
  constructor(private readonly folder: string) {}

  static create(prefix: string, limits: SandboxLimits): Cgroup {
    const cgroup = new Cgroup(mkdtempSync(prefix));
    cgroup.set('memory.max', limits.memoryMegabytes * 2 ** 20);
    // Otherwise all that passes the limit would go to swap. A kernel without swap has no such file.
    cgroup.setIfPresent('memory.swap.max', 0);
    cgroup.set('memory.oom.group', 1);
    cgroup.set('pids.max', forkCeiling(limits));
    cgroup.set('cpu.max', `${Math.round(limits.cpus * CPU_PERIOD_MICROSECONDS)} ${CPU_PERIOD_MICROSECONDS}`);
    return cgroup;
  }

  add(pid: number): void {
    try {
      this.set('cgroup.procs', pid);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }

  /** `oom` alone may be an allocation that failed harmlessly, and `oom_kill` alone the whole machine's shortage. */
  ranOutOfMemory(): boolean {
    const events = this.get('memory.events');
    return /^oom [1-9]/m.test(events) && /^oom_kill [1-9]/m.test(events);
  }

  /** Only an empty one can be removed, and processes take a moment to end. */
  async remove(): Promise<void> {
    const deadline = performance.now() + EMPTYING_MS;
    while (this.get('cgroup.events').includes('populated 1') && performance.now() < deadline) {
      // Since Linux 5.14.
      this.setIfPresent('cgroup.kill', 1);
      await delay(10);
    }
    await rmdir(this.folder);
  }

  private get(file: string): string {
    return readFileSync(join(this.folder, file), 'latin1');
  }

  private set(file: string, value: string | number): void {
    writeFileSync(join(this.folder, file), String(value));
  }

  private setIfPresent(file: string, value: number): void {
    if (existsSync(join(this.folder, file))) this.set(file, value);
  }
}
