import pg from 'pg';
import { conflict } from '#errors';
import type { SecretBox } from '#platform';
import { listTables } from './tables.ts';

interface SealedValue {
  table: string;
  column: string;
  /** The row's `ctid`, which changes when the row does. */
  place: string;
  sealed: string;
}

const quote = pg.escapeIdentifier;

/** Every value in a `sealed_*` column, except those that begin with `skippedPrefix`. */
async function* sealedValues(db: pg.Client, skippedPrefix?: string): AsyncGenerator<SealedValue> {
  const columns = (await listTables(db)).flatMap(({ name, columns }) =>
    columns.filter((column) => column.startsWith('sealed_')).map((column) => ({ table: name, column })),
  );
  for (const { table, column } of columns) {
    const wanted = skippedPrefix
      ? `NOT starts_with(${quote(column)}, ${pg.escapeLiteral(skippedPrefix)})`
      : `${quote(column)} IS NOT NULL`;
    await db.query(
      `DECLARE secrets CURSOR WITH HOLD FOR SELECT ctid AS place, ${quote(column)} AS sealed FROM ${quote(table)} WHERE ${wanted}`,
    );
    for (;;) {
      const { rows } = await db.query<SealedValue>('FETCH 500 FROM secrets');
      if (rows.length === 0) break;
      yield* rows.map((row) => ({ ...row, table, column }));
    }
    await db.query('CLOSE secrets');
  }
}

function resealed({ table, column, sealed }: SealedValue, from: SecretBox, to: SecretBox): string {
  try {
    return from.reseal(sealed, to);
  } catch {
    throw conflict(
      'secret_unreadable',
      `None of the master keys opens a secret in ${table}.${column}.`,
      'Give the key that Roost runs with, and any earlier one in ROOST_OLD_MASTER_KEYS.',
    );
  }
}

export async function requireSecretsOpen(db: pg.Client, box: SecretBox): Promise<void> {
  for await (const value of sealedValues(db)) resealed(value, box, box);
}

/** Brings every secret under the current key of `to`. A row that changes meanwhile is left for the next pass. */
export async function resealAll(db: pg.Client, from: SecretBox, to: SecretBox): Promise<number> {
  let count = 0;
  for (let found = true; found;) {
    found = false;
    for await (const value of sealedValues(db, to.prefix)) {
      found = true;
      const column = quote(value.column);
      const { rowCount } = await db.query(
        `UPDATE ${quote(value.table)} SET ${column} = $1 WHERE ctid = $2 AND ${column} = $3`,
        [resealed(value, from, to), value.place, value.sealed],
      );
      count += rowCount ?? 0;
    }
  }
  return count;
}
