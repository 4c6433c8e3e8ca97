import { readdirSync, readFileSync } from 'node:fs';

export interface HostProcess {
  pid: number;
  parentPid: number;
  /** Chosen by the process itself. */
  name: string;
  /** In clock ticks since boot. With the pid, it identifies a process for good. */
  startedAt: number;
}

/** Undefined once the process has ended, whether or not it has been reaped. */
export function readProcess(pid: number): HostProcess | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch {
    return undefined;
  }
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  // A process whose first thread has ended also reads as a zombie, while its other threads run.
  if (fields[0] === 'X' || (fields[0] === 'Z' && fields[17] === '1')) return undefined;
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  return { pid, parentPid: Number(fields[1]), name, startedAt: Number(fields[19]) };
}

/** A process and everything below it, parents first. */
export function processTree(root: HostProcess): HostProcess[] {
  const all = readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((entry) => readProcess(Number(entry)) ?? []);
  const children = Map.groupBy(all, ({ parentPid }) => parentPid);
  const tree = all.filter(({ pid, startedAt }) => pid === root.pid && startedAt === root.startedAt);
  for (const { pid } of tree) tree.push(...(children.get(pid) ?? []));
  return tree;
}
