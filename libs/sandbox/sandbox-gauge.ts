import { readdirSync, readFileSync, statfsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';

const TICKS_PER_SECOND = 100;

export interface Reading {
  pids: string[];
  threads: number;
  /** With that of children that have ended. */
  cpuSeconds: number;
}

export function isGone(error: unknown): boolean {
  return ['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Measures a sandbox through its own /proc, which lists only its processes and which it cannot replace. */
export class SandboxGauge {
  private readonly root: string;
  private isBuilt = false;

  constructor(
    pid: number,
    private readonly scratchFolders: string[],
  ) {
    this.root = `/proc/${pid}/root`;
  }

  /** Undefined until bubblewrap has built the sandbox: before that, the path leads to the host's /proc. */
  read(): Reading | undefined {
    this.isBuilt ||= statSync(`${this.root}/proc`).dev !== statSync('/proc').dev;
    if (!this.isBuilt) return undefined;
    const pids = readdirSync(`${this.root}/proc`).filter((name) => /^\d+$/.test(name));
    const reading = { pids, threads: 0, cpuSeconds: 0 };
    for (const pid of pids) {
      const stat = this.readOf(pid, 'stat');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      reading.threads += Number(fields[17] ?? 1);
      for (const ticks of fields.slice(11, 15)) reading.cpuSeconds += Number(ticks) / TICKS_PER_SECOND;
    }
    return reading;
  }

  /** A page that several processes share, as forked bots do, is split between them. */
  async usesMoreThan(bytes: number, { pids }: Reading): Promise<boolean> {
    const room = bytes - sum(this.scratchFolders.map((folder) => usedBytes(this.root + folder)));
    // These overstate it, but cost next to nothing, whereas the true figure takes a walk over every page.
    const resident = pids.map((pid) =>
      kilobytes(this.readOf(pid, 'status'), /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm),
    );
    if (sum(resident) <= room) return false;
    let shares = 0;
    for (const [index, pid] of pids.entries()) {
      shares += await readFile(`${this.root}/proc/${pid}/smaps_rollup`, 'latin1').then(
        (text) => kilobytes(text, /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm),
        (error: unknown) => (isGone(error) ? 0 : (resident[index] ?? 0)),
      );
    }
    return shares > room;
  }

  private readOf(pid: string, file: string): string {
    try {
      return readFileSync(`${this.root}/proc/${pid}/${file}`, 'latin1');
    } catch (error) {
      if (isGone(error)) return '';
      throw error;
    }
  }
}

export function usedBytes(folder: string): number {
  const { blocks, bfree, bsize } = statfsSync(folder);
  return (blocks - bfree) * bsize;
}

function kilobytes(text: string, lines: RegExp): number {
  return sum([...text.matchAll(lines)].map(([, amount]) => Number(amount) * 1024));
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
