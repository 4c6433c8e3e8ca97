import { packsOf, readManifest, type Snapshot } from './manifest.ts';
import type { Vault } from './vault.ts';

export interface RetentionRequest {
  current: Snapshot | null;
  /** The snapshots of each change in the timeline, newest first. */
  changes: (Snapshot | null)[][];
  packSizes: Map<string, number>;
  maxBytes: number;
}

export interface Retained {
  /** How many of the changes fit. */
  changeCount: number;
  packs: Set<string>;
}

const MIN_WASTE_BYTES = 16 * 2 ** 20;

export async function retained(
  vault: Vault,
  { current, changes, packSizes, maxBytes }: RetentionRequest,
): Promise<Retained> {
  let packs = new Set(await packsOf(vault, current));
  let changeCount = 0;
  for (const snapshots of changes) {
    const needed = await Promise.all(snapshots.map((snapshot) => packsOf(vault, snapshot)));
    const more = packs.union(new Set(needed.flat()));
    if (more.values().reduce((sum, pack) => sum + (packSizes.get(pack) ?? 0), 0) > maxBytes) break;
    packs = more;
    changeCount += 1;
  }
  return { changeCount, packs };
}

/** Packs of which the current snapshot needs under a third, once they waste enough to be worth rewriting. */
export async function sparsePacks(
  vault: Vault,
  { current, packSizes }: Pick<RetentionRequest, 'current' | 'packSizes'>,
): Promise<string[]> {
  const used = new Map<string, number>();
  const chunks = new Map((await readManifest(vault, current)).chunks.map((chunk) => [chunk[0], chunk]));
  for (const [, pack, , length] of chunks.values()) used.set(pack, (used.get(pack) ?? 0) + length);
  const sparse = [...used].filter(([pack, bytes]) => bytes * 3 < (packSizes.get(pack) ?? 0));
  const waste = sparse.reduce((sum, [pack, bytes]) => sum + (packSizes.get(pack) ?? 0) - bytes, 0);
  return waste >= MIN_WASTE_BYTES ? sparse.map(([pack]) => pack) : [];
}
