import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import type pg from 'pg';
import { applyMigration, findPending, MIGRATION_LOCK } from '#db';
import { conflict } from '#errors';
import { SecretBox, type Settings } from '#platform';
import { damaged, type Entry, readArchive } from './archive.ts';
import { type Manifest, newerBackup, readManifest } from './manifest.ts';
import { resealAll } from './sealed-values.ts';
import { folderOf, openSite, runningProcesses, type Site, type Variables } from './site.ts';
import { countRows, listTables, loadTable, partsOf, withoutConstraints } from './tables.ts';

export interface RestoreSummary {
  createdAt: string;
  rows: number;
  objects: number;
  /** Those that the backup was too old to have. */
  migrations: string[];
}

/**
 * No worker's disk or lease outlives the move. Whatever was waiting may have been done after the backup,
 * so it is left as a crash would leave it, and nothing is sent a second time. MCP clients hold cursors
 * from after the backup, so new events are numbered from the clock, which is beyond them all.
 */
const SETTLE = `
  DELETE FROM workers;
  UPDATE bot_leases SET expires_at = 'epoch';
  UPDATE bot_homes SET copy_id = NULL;
  UPDATE mcp_feeds SET head = greatest(head, (extract(epoch FROM now()) * 1000)::bigint);
  UPDATE runs SET stop_requested = true WHERE finished_at IS NULL;
  UPDATE approvals SET taken_fence = 0 WHERE status = 'allowed' AND closed_at IS NULL;
  UPDATE chat_outbox SET state = 'sending' WHERE state = 'queued'`;

/** One transaction, which commits only once the file has been read to its end and every object is stored. */
export async function restore(
  variables: Variables,
  input: Readable,
  passphrase: string,
): Promise<RestoreSummary> {
  await using site = await openSite(variables, 'restore');
  const { db, store } = site;
  await db.query('SELECT pg_advisory_lock($1)', [MIGRATION_LOCK]);
  await requireUnused(site);
  const entries = new Entries(readArchive(input, passphrase));
  const manifest = readManifest(await entries.take());
  const marker = await claimStore(site, manifest);

  const stored: string[] = [];
  let migrations: string[];
  try {
    await db.query('BEGIN');
    migrations = await loadDatabase(site, manifest, entries);
    const folders = new Set(manifest.botIds.map(folderOf));
    for await (const { name, content } of entries.takeWhile('')) {
      if (!folders.has(posix.dirname(name)) || !/^[\w/-]+$/.test(name))
        throw damaged('it has an entry that does not belong.');
      stored.push(name);
      await store.put(name, content);
    }
  } catch (error) {
    // If the store is what failed, the marker stays, and lets the next attempt through.
    await store
      .remove(stored)
      .then(() => store.remove(marker.isNew ? [marker.key] : []))
      .catch(() => {});
    throw error;
  }
  // Not undone on failure: a commit whose answer was lost may have happened.
  await db.query('COMMIT');
  await store.remove([marker.key]);
  await db.query('ANALYZE');
  const rows = manifest.tables.reduce((sum, table) => sum + table.rows, 0);
  return { createdAt: manifest.createdAt, rows, objects: stored.length, migrations };
}

/** An installation that was started, and where nobody has signed up, counts as empty. */
async function requireUnused(site: Site): Promise<void> {
  const tables = (await listTables(site.db)).map(({ name }) => name);
  if (tables.length > 0 && (!tables.includes('workspaces') || (await countRows(site.db, 'users')) > 0)) {
    throw conflict(
      'not_empty',
      'This installation is not empty, and a restore never overwrites one.',
      'Restore into a new data folder or a new database.',
    );
  }
  if ((await runningProcesses(site)).length > 0)
    throw conflict(
      'still_running',
      'An API or a worker is connected to this database.',
      'Stop them, restore, and start them again.',
    );
}

/** Two installations in one store would collect each other's snapshots. The marker tells what a killed restore left. */
async function claimStore({ store }: Site, manifest: Manifest): Promise<{ key: string; isNew: boolean }> {
  const key = `restoring/${hash('sha256', manifest.createdAt)}`;
  if ((await store.list('restoring')).some((object) => object.key === key)) return { key, isNew: false };
  for (const botId of manifest.botIds) {
    if ((await store.list(folderOf(botId))).length === 0) continue;
    throw conflict(
      'store_in_use',
      'The object store already has snapshots of these bots, which another installation may be using.',
      'Give an empty ROOST_OBJECT_DIR, or another ROOST_S3_BUCKET or ROOST_S3_PREFIX.',
    );
  }
  await store.put(key, Buffer.from(manifest.createdAt));
  return { key, isNew: true };
}

/** Builds the schema that the backup was made under, fills it, and migrates it forward. */
async function loadDatabase({ db, box }: Site, manifest: Manifest, entries: Entries): Promise<string[]> {
  const replaced = await listTables(db);
  await db.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
  const known = await findPending(db);
  const unknown = manifest.migrations.find((name) => !known.includes(name));
  if (unknown) throw newerBackup(`the migration ${unknown}`);
  for (const name of manifest.migrations) await applyMigration(db, name);

  await withoutConstraints(db, async () => {
    for (const table of manifest.tables) await loadTable(db, table, entries.takeWhile(partsOf(table)));
  });
  for (const { name, value } of manifest.sequences)
    await db.query('SELECT setval(quote_ident($1), $2)', [name, value]);

  const pending = await findPending(db);
  for (const name of pending) await applyMigration(db, name);
  await refuseStrangers(db, replaced);
  await resealAll(db, new SecretBox({ masterKeys: manifest.masterKeys } as Settings), box);
  await db.query(SETTLE);
  return pending;
}

async function refuseStrangers(db: pg.Client, replaced: { name: string }[]): Promise<void> {
  const own = new Set((await listTables(db)).map(({ name }) => name));
  const stranger = replaced.find(({ name }) => !own.has(name));
  if (stranger)
    throw conflict(
      'not_empty',
      `This database has a table that is not Roost's: ${stranger.name}.`,
      'Restore into a new database.',
    );
}

/** An archive's entries, with a look at the next one. */
class Entries {
  private next: Entry | undefined;

  constructor(private readonly source: AsyncIterator<Entry, undefined>) {}

  async take(prefix = ''): Promise<Entry | undefined> {
    const entry = this.next ?? (await this.source.next()).value;
    const isWanted = entry?.name.startsWith(prefix);
    this.next = isWanted ? undefined : entry;
    return isWanted ? entry : undefined;
  }

  async *takeWhile(prefix: string): AsyncGenerator<Entry> {
    for (let entry = await this.take(prefix); entry; entry = await this.take(prefix)) yield entry;
  }
}
