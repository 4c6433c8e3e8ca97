import type { Writable } from 'node:stream';
import { BACKUP_LOCK, MIGRATION_LOCK } from '#db';
import { conflict } from '#errors';
import { type Entry, type Protection, writeArchive } from './archive.ts';
import { BACKUP_VERSION, type Manifest, manifestEntry } from './manifest.ts';
import { requireSecretsOpen } from './sealed-values.ts';
import { folderOf, openSite, type Site, type Variables } from './site.ts';
import { countRows, dumpTable, listTables } from './tables.ts';

export interface BackupSummary {
  rows: number;
  objects: number;
  /** Bots whose snapshots the store had already lost. */
  missingHomes: string[];
}

/** Writes the database as it was at one moment, and then the objects that it named at that moment. */
export async function backUp(
  variables: Variables,
  output: Writable,
  protection: Protection,
): Promise<BackupSummary> {
  await using site = await openSite(variables, 'backup');
  const summary: BackupSummary = { rows: 0, objects: 0, missingHomes: [] };
  await writeArchive(entriesOf(site, summary), output, protection);
  return summary;
}

async function* entriesOf(site: Site, summary: BackupSummary): AsyncGenerator<Entry> {
  const { db } = site;
  // Before the transaction, whose view is fixed by its first query.
  await db.query('SELECT pg_advisory_lock($1), pg_advisory_lock_shared($2)', [BACKUP_LOCK, MIGRATION_LOCK]);
  await db.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  const manifest = await describe(site);
  await requireSecretsOpen(db, site.box);
  yield manifestEntry(manifest);
  for (const table of manifest.tables) {
    yield* dumpTable(db, table);
    summary.rows += table.rows;
  }
  await db.query('COMMIT');
  await db.query('SELECT pg_advisory_unlock_shared($1)', [MIGRATION_LOCK]);

  for (const botId of manifest.botIds) {
    const before = summary.objects;
    for await (const entry of objectsOf(site, botId)) {
      summary.objects += 1;
      yield entry;
    }
    if (summary.objects === before) summary.missingHomes.push(botId);
  }
  if (summary.objects === 0 && manifest.botIds.length > 0) {
    throw conflict(
      'store_empty',
      "The object store has none of the bots' snapshots.",
      'Give the ROOST_OBJECT_DIR or ROOST_S3_ settings that the workers run with.',
    );
  }
  // This fails if the session was lost, and with it the lock that protected the objects.
  await db.query('SELECT 1');
}

async function describe({ db, box }: Site): Promise<Manifest> {
  const found = await listTables(db);
  if (!found.some(({ name }) => name === 'bot_homes'))
    throw conflict(
      'nothing_to_back_up',
      'Roost has never run on this database.',
      'Check ROOST_DATABASE_URL, or --data.',
    );
  const tables: Manifest['tables'] = [];
  for (const table of found) tables.push({ ...table, rows: await countRows(db, table.name) });
  const migrations = await db.query<{ name: string }>('SELECT name FROM migrations ORDER BY name');
  const sequences = await db.query<Manifest['sequences'][number]>(
    "SELECT sequencename AS name, last_value AS value FROM pg_sequences WHERE schemaname = 'public' AND last_value IS NOT NULL",
  );
  const bots = await db.query<{ id: string }>(
    'SELECT b.id FROM bots b JOIN bot_homes h ON h.bot_id = b.id WHERE b.deleted_at IS NULL AND h.snapshot IS NOT NULL',
  );
  return {
    version: BACKUP_VERSION,
    createdAt: new Date().toISOString(),
    migrations: migrations.rows.map(({ name }) => name),
    masterKeys: box.masterKeys,
    tables,
    sequences: sequences.rows,
    botIds: bots.rows.map(({ id }) => id),
  };
}

async function* objectsOf({ store }: Site, botId: string): AsyncGenerator<Entry> {
  for (const { key } of await store.list(folderOf(botId))) {
    const content = await store.get(key).catch(async (error: unknown) => {
      // A collector that began before the backup may still be removing garbage.
      if ((await store.list(folderOf(botId))).some((object) => object.key === key)) throw error;
    });
    if (content) yield { name: key, content };
  }
}
