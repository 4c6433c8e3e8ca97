import { readdirSync, readFileSync } from 'node:fs';

const O_CLOEXEC = 0o2_000_000;

let inherited: number[] | undefined;

/**
 * Whatever started this process may have left descriptors open in it, which Node and bubblewrap would both
 * pass on. Returns a command prefix that closes those from `first` upwards, if there are any.
 */
export function closeInheritedDescriptors(first: number): string[] {
  inherited ??= readdirSync('/proc/self/fd').map(Number).filter(survivesExec);
  const redirections = inherited.filter((fd) => fd >= first).map((fd) => `${fd}>&-`);
  if (redirections.length === 0) return [];
  return ['bash', '--norc', '-c', `exec "$@" ${redirections.join(' ')}`, 'close'];
}

function survivesExec(fd: number): boolean {
  try {
    const flags = /^flags:\s+(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'latin1'))?.[1] ?? '0';
    return (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
  } catch {
    // Closed since it was listed, as the listing's own descriptor is.
    return false;
  }
}
