import { type Conversation, Prisma, type Tx } from '#db';

const MAX_WORD_LENGTH = 40;
const MAX_SEARCH_WORDS = 8;
const UNSPACED_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** Lower case and without accents. In scripts that use no spaces, each character is a word. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().replace(UNSPACED_SCRIPTS, ' $& ');
  const words = plain.match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...new Set(words.map((word) => word.slice(0, MAX_WORD_LENGTH).toWellFormed()))];
}

export async function indexWords(
  tx: Tx,
  conversation: Pick<Conversation, 'id' | 'workspaceId' | 'botId'>,
  text: string,
  inTitle = false,
): Promise<void> {
  if (inTitle) {
    await tx.$executeRaw`DELETE FROM conversation_words WHERE conversation_id = ${conversation.id}::uuid AND in_title`;
  }
  await tx.$executeRaw`
    INSERT INTO conversation_words (workspace_id, bot_id, conversation_id, in_title, word)
    SELECT ${conversation.workspaceId}::uuid, ${conversation.botId}::uuid, ${conversation.id}::uuid, ${inTitle},
      unnest(${wordsOf(text)}::text[])
    ON CONFLICT DO NOTHING`;
}

/** A condition on conversations `c`: each word of the search begins a word that it holds. */
export function matching(botId: string, search: string): Prisma.Sql {
  const words = wordsOf(search).slice(0, MAX_SEARCH_WORDS);
  if (words.length === 0) return search.trim() ? Prisma.sql`false` : Prisma.sql`true`;
  const conditions = words.map(
    (word) => Prisma.sql`c.id IN (SELECT conversation_id FROM conversation_words
      WHERE bot_id = ${botId}::uuid AND word >= ${word} AND word < ${`${word}\u{10FFFF}`})`,
  );
  return Prisma.join(conditions, ' AND ');
}
