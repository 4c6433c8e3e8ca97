import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { zstdCompress, zstdDecompress } from 'node:zlib';
import pg from 'pg';
import copy from 'pg-copy-streams';
import { damaged, type Entry } from './archive.ts';
import type { Table } from './manifest.ts';

/** Tar needs an entry's size in advance, so a table goes in parts. */
const PART_BYTES = 8 * 2 ** 20;
const quote = pg.escapeIdentifier;
const target = ({ name, columns }: Table): string => `${quote(name)} (${columns.map(quote).join(', ')})`;

export const partsOf = (table: Table): string => `tables/${table.name}/`;

/** Found in Postgres's catalog, so that no feature can be forgotten. */
export async function listTables(db: pg.Client): Promise<Omit<Table, 'rows'>[]> {
  const { rows } = await db.query<Table>(`
    SELECT relname AS name, array_agg(attname::text ORDER BY attnum) AS columns
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> 'migrations'
    GROUP BY relname ORDER BY relname`);
  return rows;
}

export async function countRows(db: pg.Client, table: string): Promise<number> {
  return Number((await db.query<{ count: string }>(`SELECT count(*) FROM ${quote(table)}`)).rows[0]?.count);
}

export async function* dumpTable(db: pg.Client, table: Table): AsyncGenerator<Entry> {
  let held: Buffer[] = [];
  let bytes = 0;
  let count = 0;
  const part = async (): Promise<Entry> => {
    const content = await promisify(zstdCompress)(Buffer.concat(held));
    [held, bytes] = [[], 0];
    return { name: `${partsOf(table)}${String(count++).padStart(6, '0')}.zst`, content };
  };
  for await (const chunk of db.query(copy.to(`COPY ${target(table)} TO STDOUT`)) as AsyncIterable<Buffer>) {
    held.push(chunk);
    bytes += chunk.length;
    if (bytes >= PART_BYTES) yield await part();
  }
  if (bytes > 0) yield await part();
}

export async function loadTable(db: pg.Client, table: Table, parts: AsyncIterable<Entry>): Promise<void> {
  const loading = db.query(copy.from(`COPY ${target(table)} FROM STDIN`));
  await pipeline(async function* () {
    for await (const { content } of parts) yield await promisify(zstdDecompress)(content);
  }, loading);
  if (loading.rowCount !== table.rows)
    throw damaged(`the table ${table.name} has ${loading.rowCount} of its ${table.rows} rows.`);
}

/**
 * Within a transaction, lifts what stands in the way of loading: COPY refuses tables under row-level security,
 * triggers would act on each row a second time, and foreign keys would dictate an order. Putting the keys back checks them.
 */
export async function withoutConstraints(db: pg.Client, load: () => Promise<void>): Promise<void> {
  const { rows } = await db.query<{ lift: string; renew: string }>(`
    SELECT 1 AS step, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS lift,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS renew
    FROM pg_constraint WHERE contype = 'f' AND connamespace = 'public'::regnamespace
    UNION ALL
    SELECT 2, format('ALTER TABLE %I NO FORCE ROW LEVEL SECURITY', relname),
      format('ALTER TABLE %I FORCE ROW LEVEL SECURITY', relname)
    FROM pg_class WHERE relforcerowsecurity AND relnamespace = 'public'::regnamespace
    UNION ALL
    SELECT 3, format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
      format('ALTER TABLE %s ENABLE TRIGGER %I', tgrelid::regclass, tgname)
    FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal AND relnamespace = 'public'::regnamespace
    ORDER BY step`);
  await db.query(rows.map(({ lift }) => lift).join(';'));
  await load();
  await db.query(rows.map(({ renew }) => renew).join(';'));
}
