import { release } from 'node:os';
import { join } from 'node:path';
import type { RoostError } from '#errors';
import { Cgroup } from './cgroup.ts';
import { DiskGauge } from './disk-gauge.ts';
import { ownPrefix, type SandboxPolicy } from './host-policy.ts';
import { breachOf, forkCeiling, type Limit } from './limits.ts';
import { SANDBOX_HOME, type SandboxOptions } from './options.ts';
import { isGone, SandboxGauge } from './sandbox-gauge.ts';

const BUSY_MS = 200;
const IDLE_MS = 1000;
/** Before Linux 5.14, RLIMIT_NPROC counted the processes of all sandboxes together. */
const CAN_LIMIT_FORKS = release().localeCompare('5.14', 'en', { numeric: true }) >= 0;

/** Holds one sandbox to the limits, and ends it when it passes one. */
export class Warden {
  breach: RoostError | undefined;
  readonly cgroup: Cgroup | undefined;
  private readonly disk: DiskGauge | undefined;
  private readonly scratchFolders: string[];
  private end: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private last = { at: performance.now(), cpuSeconds: 0, threads: 0 };
  private cpuDebt = 0;
  private isCounting = false;
  private hasComplained = false;

  constructor(
    private readonly policy: SandboxPolicy,
    { mounts = [], unlimitedDisk }: SandboxOptions,
  ) {
    const { limits } = policy;
    const [folder, ...more] = mounts.filter(({ writable }) => writable).map(({ source }) => source);
    if (folder && !unlimitedDisk)
      this.disk = new DiskGauge([folder, ...more], limits.diskMegabytes * 2 ** 20);
    this.scratchFolders = ['/tmp', '/dev/shm', SANDBOX_HOME].filter(
      (path) => !mounts.some(({ target }) => target === path),
    );
    if (limits.cgroup) this.cgroup = Cgroup.create(join(limits.cgroup, ownPrefix()), limits);
  }

  /** Goes before the sandbox's command. No timer is quick enough for a fork bomb, so the kernel must stop that. */
  get prefix(): string[] {
    return CAN_LIMIT_FORKS ? ['prlimit', `--nproc=${forkCeiling(this.policy.limits)}`, '--'] : [];
  }

  watch(pid: number, end: () => void): void {
    this.end = end;
    this.lookAgain(new SandboxGauge(pid, this.scratchFolders), BUSY_MS);
  }

  /** Once no process is left. It never rejects. */
  async dismiss(): Promise<void> {
    clearTimeout(this.timer);
    try {
      if (this.cgroup?.ranOutOfMemory()) this.report('memory');
      await this.cgroup?.remove();
    } catch (error) {
      this.complain(error);
    }
    this.end = undefined;
  }

  private lookAgain(gauge: SandboxGauge, afterMs: number): void {
    if (!this.end || this.breach) return;
    const look = async (): Promise<void> => {
      const isBusy = await this.look(gauge).catch((error: unknown) => this.complain(error));
      this.lookAgain(gauge, isBusy ? BUSY_MS : IDLE_MS);
    };
    this.timer = setTimeout(() => void look(), afterMs).unref();
  }

  /** Says whether the sandbox has done anything since the last look. One that has not cannot have grown. */
  private async look(gauge: SandboxGauge): Promise<boolean> {
    const { processes, memoryMegabytes, cpus, cpuBurstSeconds } = this.policy.limits;
    const reading = gauge.read();
    if (!reading) return true;
    const { last } = this;
    this.last = { ...reading, at: performance.now() };
    const earned = ((this.last.at - last.at) / 1000) * cpus;
    this.cpuDebt = Math.max(0, this.cpuDebt + reading.cpuSeconds - last.cpuSeconds - earned);
    if (reading.cpuSeconds === last.cpuSeconds && reading.threads === last.threads) return false;

    this.watchDisk();
    if (reading.threads > processes) this.report('processes');
    else if (this.cgroup) return true;
    else if (this.cpuDebt > cpuBurstSeconds) this.report('cpu');
    else if (await gauge.usesMoreThan(memoryMegabytes * 2 ** 20, reading)) this.report('memory');
    return true;
  }

  /** Not awaited, so that a slow count leaves the other limits in force. */
  private watchDisk(): void {
    if (this.isCounting || !this.disk?.isDue()) return;
    this.isCounting = true;
    this.disk
      .isOver()
      .then((isOver) => isOver && this.report('disk'))
      .catch((error: unknown) => this.complain(error))
      .finally(() => (this.isCounting = false));
  }

  private report(limit: Limit): void {
    if (!this.end || this.breach) return;
    this.breach = breachOf(limit, this.policy.limits);
    this.end();
    this.policy.onBreach(limit);
  }

  private complain(error: unknown): void {
    if (isGone(error) || this.hasComplained) return;
    this.hasComplained = true;
    this.policy.onProblem(error);
  }
}
