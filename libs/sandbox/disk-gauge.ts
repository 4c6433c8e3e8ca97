import { execFile } from 'node:child_process';
import pLimit from 'p-limit';
import { usedBytes } from './sandbox-gauge.ts';

const RECOUNT_MS = 5 * 60_000;
const COUNT_TIMEOUT_MS = 120_000;
const counting = pLimit(2);

/** Counting a home is slow, so it waits until the file system has grown by enough for the limit to be in reach. */
export class DiskGauge {
  private counted: number | undefined;
  private countedAt = performance.now();
  private used: number;
  private grown = 0;

  constructor(
    private readonly folders: [string, ...string[]],
    private readonly limit: number,
  ) {
    this.used = usedBytes(folders[0]);
  }

  isDue(): boolean {
    const used = usedBytes(this.folders[0]);
    this.grown += Math.max(0, used - this.used);
    this.used = used;
    const room = Math.max(this.limit - (this.counted ?? this.limit), this.limit / 20);
    return this.grown >= room || performance.now() - this.countedAt > RECOUNT_MS;
  }

  /** A sandbox that starts on too many files has until the first count to delete some. */
  async isOver(): Promise<boolean> {
    this.grown = 0;
    this.countedAt = performance.now();
    this.counted = await counting(() => count(this.folders));
    return this.counted > this.limit;
  }
}

/** `du` follows no symlink and opens no file. It fails if a file vanishes under it, and still gives the total. */
function count(folders: string[]): Promise<number> {
  const args = ['--summarize', '--total', '--block-size=1', '--', ...folders];
  return new Promise((resolve, reject) => {
    execFile(
      'sh',
      ['-c', 'exec du "$@" 2>/dev/null', 'du', ...args],
      { timeout: COUNT_TIMEOUT_MS },
      (error, output) => {
        const total = /(\d+)\t[^\n]*\n$/.exec(output)?.[1];
        if (total && !error?.killed) resolve(Number(total));
        else reject(error ?? new Error('du gave no total.'));
      },
    );
  });
}
