import { type Conversation, hasWords, Prisma, type Tx, wordsOf } from '#db';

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

/** A condition on conversations `c`. */
export function matching(botId: string, search: string): Prisma.Sql {
  return hasWords(
    search,
    (isMatch) =>
      Prisma.sql`c.id IN (SELECT conversation_id FROM conversation_words WHERE bot_id = ${botId}::uuid AND ${isMatch})`,
  );
}
