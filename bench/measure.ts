import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

const PATIENCE_MS = 300_000;
const MS_PER_TICK = 10;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** The sides take turns, so that a slow moment of the machine hits them all. Gives each one's median. */
export async function interleave<Side extends string>(
  { rounds, warmUps = 1 }: { rounds: number; warmUps?: number },
  sides: Record<Side, () => Promise<number>>,
): Promise<Record<Side, number>> {
  const runs = Object.entries<() => Promise<number>>(sides).map(([name, run]) => ({
    name,
    run,
    values: [] as number[],
  }));
  for (let round = -warmUps; round < rounds; round++) {
    for (const { run, values } of round % 2 ? runs.toReversed() : runs) {
      const value = await run();
      if (round >= 0) values.push(value);
    }
  }
  return Object.fromEntries(runs.map(({ name, values }) => [name, median(values)])) as Record<Side, number>;
}

export async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await delay(50);
  }
}

/** Empty once the process has ended. */
export function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

const statOf = (pid: number): string[] =>
  procFile(pid, 'stat')
    .replace(/^.*\) /s, '')
    .split(' ');

export function withDescendants(...roots: number[]): number[] {
  const all = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const children = Map.groupBy(all, (pid) => Number(statOf(pid)[1]));
  const tree = [...roots];
  for (const pid of tree) tree.push(...(children.get(pid) ?? []));
  return tree;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** Proportional set size: a page that several processes share is split between them. */
export function pssMegabytes(pids: number[]): number {
  return (
    sum(pids.map((pid) => Number(/^Pss:\s+(\d+)/m.exec(procFile(pid, 'smaps_rollup'))?.[1] ?? 0))) / 1024
  );
}

/** With the time of children that have ended. */
export function cpuMs(pids: number[]): number {
  return sum(pids.flatMap((pid) => statOf(pid).slice(11, 15).map(Number))) * MS_PER_TICK;
}
