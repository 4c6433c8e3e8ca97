import { Prisma } from './generated/client.ts';
import { UNPREPARED } from './statement-names.ts';

const MAX_WORD_LENGTH = 40;
const MAX_SEARCH_WORDS = 8;
const UNSPACED_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** Lower case and without accents. In scripts that use no spaces, each character is a word. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().replace(UNSPACED_SCRIPTS, ' $& ');
  const words = plain.match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...new Set(words.map((word) => word.slice(0, MAX_WORD_LENGTH).toWellFormed()))];
}

/**
 * A condition: each word of the search begins a word of the row. `holds` says that the row has an entry, in its table
 * of words, that meets the given condition on the column `word`.
 */
export function hasWords(search: string, holds: (isMatch: Prisma.Sql) => Prisma.Sql): Prisma.Sql {
  const words = wordsOf(search).slice(0, MAX_SEARCH_WORDS);
  if (words.length === 0) return search.trim() ? Prisma.sql`false` : Prisma.sql`true`;
  const conditions = words.map((word) =>
    holds(Prisma.sql`word >= ${word} AND word < ${`${word}\u{10FFFF}`}`),
  );
  // A rare word is best found from its index, and a common one by walking the rows. A stored plan cannot tell which it has.
  return Prisma.sql`${Prisma.raw(UNPREPARED)} ${Prisma.join(conditions, ' AND ')}`;
}
