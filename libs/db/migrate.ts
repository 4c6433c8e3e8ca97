import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { conflict, messageOf, unavailable } from '#errors';
import { packagePath } from '#toolchain';

const MIGRATION_LOCK = 7_266_677;

/**
 * Brings the database up to date, and returns the migrations that it applied. Their names are the
 * database's format version. Instances that start together take turns.
 */
export async function migrate(
  databaseUrl: string,
  folder = packagePath('prisma/migrations'),
): Promise<string[]> {
  const client = new pg.Client(databaseUrl);
  await client.connect().catch((error: unknown) => {
    throw unavailable('database_unreachable', `Postgres: ${messageOf(error)}`, 'Check ROOST_DATABASE_URL.');
  });
  try {
    await refusePrivilegedRole(client);
    await client.query('SELECT pg_advisory_lock($1)', [MIGRATION_LOCK]);
    const pending = await findPending(client, (await readdir(folder)).sort());
    for (const name of pending) {
      await client.query("BEGIN; SET LOCAL app.system_actor = 'migration'");
      await client.query(await readFile(join(folder, name), 'utf8'));
      await client.query('INSERT INTO migrations (name) VALUES ($1)', [name]);
      await client.query('COMMIT');
    }
    return pending;
  } finally {
    await client.end();
  }
}

async function refusePrivilegedRole(client: pg.Client): Promise<void> {
  const privileged = await client.query(
    'SELECT 1 FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)',
  );
  if (privileged.rowCount === 0) return;
  throw conflict(
    'database_role_privileged',
    'The database role is a superuser or has BYPASSRLS, so workspaces would not be kept apart.',
    'Make an ordinary role that owns the database, and name it in ROOST_DATABASE_URL.',
  );
}

async function findPending(client: pg.Client, known: string[]): Promise<string[]> {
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
