import { hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { areaOf, isWithin, isWorthKeeping, MEMORIES_PATH, SKILLS_PATH } from '#hermes';
import { walkFolder } from '#sandbox';

export interface Quota {
  bytes: number;
  entries: number;
}

export interface Usage extends Quota {
  /** Entries that no snapshot can hold, such as those that are closed to their owner. */
  unreadable: number;
}

export interface Found {
  stats: Stats;
  target?: string;
}

/** Sizes are apparent ones, so a sparse file cannot make a snapshot read more than the quota. */
export async function scanHome(
  root: string,
  quota: Quota,
): Promise<{ found: Map<string, Found>; usage: Usage }> {
  const found = new Map<string, Found>();
  const usage = { bytes: 0, entries: 0, unreadable: 0 };
  for await (const { path, stats, target } of walkFolder(root)) {
    if (++usage.entries > quota.entries) break;
    if (stats?.isFile()) usage.bytes += stats.size;
    if (!isWorthKeeping(path)) continue;
    if (!stats) usage.unreadable += 1;
    else if (stats.isFile() || stats.isDirectory() || target) found.set(path, { stats, target });
  }
  return { found, usage };
}

export function exceeds(usage: Quota, quota: Quota): boolean {
  return usage.bytes > quota.bytes || usage.entries > quota.entries;
}

/** Changes when the bot's memory or skills do. Empty while it has none. */
export async function fingerprintKnowledge(root: string, quota: Quota): Promise<string> {
  const leadsThere = (path: string): boolean =>
    [MEMORIES_PATH, SKILLS_PATH].some((folder) => isWithin(path, folder) || isWithin(folder, path));
  const lines: string[] = [];
  let seen = 0;
  for await (const { path, stats } of walkFolder(root, leadsThere)) {
    if (++seen > quota.entries) break;
    if (!stats || stats.isDirectory() || !leadsThere(path) || !areaOf(path)) continue;
    lines.push(`${path} ${stats.size} ${stats.ctimeMs}`);
  }
  return lines.length > 0 ? hash('sha256', lines.sort().join('\n')) : '';
}
