import { existsSync, readFileSync } from 'node:fs';
import { freemem } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { currentPolicy } from './host-policy.ts';

const VERSIONS = [
  {
    mount: '/sys/fs/cgroup',
    membership: /^0::(.*)$/m,
    limit: 'memory.max',
    usage: 'memory.current',
    cache: /^(?:in)?active_file (\d+)/gm,
  },
  {
    mount: '/sys/fs/cgroup/memory',
    membership: /^\d+:memory:(.*)$/m,
    limit: 'memory.limit_in_bytes',
    usage: 'memory.usage_in_bytes',
    cache: /^total_(?:in)?active_file (\d+)/gm,
  },
];

/**
 * The bytes that further sandboxes can take, under the tightest limit above them. Node's own figure looks at this
 * process's cgroup alone and counts cached files as used, so a container would seem full once it had read enough.
 */
export function availableMemory(): number {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8');
  const rooms = VERSIONS.flatMap((version) => {
    const own = join(version.mount, version.membership.exec(memberships)?.[1] ?? '');
    return withAncestors(resolve(currentPolicy()?.limits.cgroup ?? own))
      .filter((folder) => existsSync(join(folder, version.limit)))
      .map((folder) => roomIn(folder, version));
  });
  return Math.max(0, Math.min(freemem(), ...rooms));
}

function roomIn(folder: string, { limit, usage, cache }: (typeof VERSIONS)[number]): number {
  const read = (file: string): string => readFileSync(join(folder, file), 'latin1');
  const most = Number(read(limit));
  // No limit is `max` in version 2, and nearly 2 ** 63 in version 1.
  if (!Number.isSafeInteger(most)) return Infinity;
  const cached = [...read('memory.stat').matchAll(cache)].reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  return most - Number(read(usage)) + cached;
}

function withAncestors(folder: string): string[] {
  return folder === '/' ? [] : [folder, ...withAncestors(dirname(folder))];
}
