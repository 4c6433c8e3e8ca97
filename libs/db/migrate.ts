import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { conflict, messageOf, unavailable } from '#errors';
import { packagePath } from '#toolchain';

export const MIGRATION_LOCK = 7_266_677;

const migrationsFolder = (): string => packagePath('prisma/migrations');

/**
 * Brings the database up to date, and returns the migrations that it applied. Their names are the
 * database's format version. Instances that start together take turns.
 */
export async function migrate(databaseUrl: string, folder = migrationsFolder()): Promise<string[]> {
  const client = await connect(databaseUrl);
  try {
    await client.query('SELECT pg_advisory_lock($1)', [MIGRATION_LOCK]);
    const pending = await findPending(client, folder);
    for (const name of pending) {
      await client.query("BEGIN; SET LOCAL app.system_actor = 'migration'");
      await applyMigration(client, name, folder);
      await client.query('COMMIT');
    }
    return pending;
  } finally {
    await client.end();
  }
}

/** A session of its own, for work on the database as a whole. */
export async function connect(databaseUrl: string): Promise<pg.Client> {
  // A lost connection fails the next query.
  const client = new pg.Client(databaseUrl).on('error', () => {});
  await client.connect().catch((error: unknown) => {
    throw unavailable('database_unreachable', `Postgres: ${messageOf(error)}`, 'Check ROOST_DATABASE_URL.');
  });
  await refusePrivilegedRole(client);
  return client;
}

export async function applyMigration(
  client: pg.Client,
  name: string,
  folder = migrationsFolder(),
): Promise<void> {
  await client.query(await readFile(join(folder, name), 'utf8'));
  await client.query('INSERT INTO migrations (name) VALUES ($1)', [name]);
}

async function refusePrivilegedRole(client: pg.Client): Promise<void> {
  const privileged = await client.query(
    'SELECT 1 FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)',
  );
  if (privileged.rowCount === 0) return;
  await client.end();
  throw conflict(
    'database_role_privileged',
    'The database role is a superuser or has BYPASSRLS, so workspaces would not be kept apart.',
    'Make an ordinary role that owns the database, and name it in ROOST_DATABASE_URL.',
  );
}

export async function findPending(client: pg.Client, folder = migrationsFolder()): Promise<string[]> {
  const known = (await readdir(folder)).sort();
  await client.query(
    'CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())',
  );
  const applied = (await client.query<{ name: string }>('SELECT name FROM migrations')).rows.map(
    (row) => row.name,
  );
  const newer = applied.find((name) => !known.includes(name));
  if (newer) {
    throw conflict(
      'database_newer',
      `This database was written by a newer Roost (it has the migration ${newer}).`,
      'Upgrade Roost, or restore a backup that this version made.',
    );
  }
  return known.filter((name) => !applied.includes(name));
}
