import { expect, test } from 'vitest';
import { Prisma } from './generated/client.ts';
import { statementName } from './statement-names.ts';
import { hasWords } from './word-search.ts';

const nameAfterManyUses = (sql: string) => Array.from({ length: 10 }, () => statementName(sql)).at(-1);
const listWith = (search: string) =>
  Prisma.sql`SELECT FROM things WHERE ${hasWords(search, (isMatch) => isMatch)}`.text;

test('a list is prepared, but never a search of it', () => {
  expect(nameAfterManyUses(listWith(''))).not.toBe('');
  expect(nameAfterManyUses(listWith('rare'))).toBe('');
});
