import { unavailable } from '#errors';
import type { Tx } from './db.ts';

/** A backup holds it from before it reads the database until it has copied the last object. */
export const BACKUP_LOCK = 7_266_678;

/**
 * Call it before removing objects, once their last reference is gone from Postgres.
 * A backup that starts later does not need them, and one that has started may.
 */
export async function requireNoBackup(tx: Tx): Promise<void> {
  const [{ free }] = await tx.$queryRaw<
    [{ free: boolean }]
  >`SELECT pg_try_advisory_xact_lock_shared(${BACKUP_LOCK}) AS free`;
  if (!free)
    throw unavailable(
      'backup_running',
      'A backup is running.',
      'Roost removes the files once it has finished.',
    );
}
