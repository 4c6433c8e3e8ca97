/** Each one takes memory in every connection, and a list of values makes a new text for each length. */
const MAX_PREPARED = 300;
const MAX_REMEMBERED = 5000;
const USES_BEFORE_PREPARING = 3;

/** Anywhere in a statement, it has Postgres plan that statement for its values, each time. */
export const UNPREPARED = '/* unprepared */';

const names = new Map<string, string>();
const uses = new Map<string, number>();

/**
 * Postgres plans a named statement once per connection, and under row-level security planning is most of a small
 * query's time. An empty name leaves a statement unprepared.
 */
export function statementName(sql: string): string {
  const known = names.get(sql);
  if (known || names.size >= MAX_PREPARED || sql.includes(UNPREPARED)) return known ?? '';
  if (uses.size >= MAX_REMEMBERED) uses.clear();
  const count = (uses.get(sql) ?? 0) + 1;
  uses.set(sql, count);
  if (count < USES_BEFORE_PREPARING) return '';
  const name = `s${names.size}`;
  names.set(sql, name);
  return name;
}
