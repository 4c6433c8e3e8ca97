import { hash, randomUUID } from 'node:crypto';
import type { Tx } from '#db';

/** Longer than a client waits for an answer before it tries again. */
export const REPEAT_SECONDS = 120;

export interface ReadFile {
  name: string;
  content: Buffer<ArrayBuffer>;
}

interface Sending {
  clientId: string;
  requestKey: string | undefined;
  chatId: string;
  target: string;
  text: string;
  files: ReadFile[];
}

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64url');
}

/**
 * The outbox's key, under which a message is sent once. Without a session nothing marks a request as a retry, so
 * the same message counts as one while the first is recent or still waits.
 */
export async function sendingKey(tx: Tx, sending: Sending): Promise<{ key: string; isRepeat: boolean }> {
  const { clientId, requestKey, chatId, target, text, files } = sending;
  if (requestKey) return { key: `mcp:${digest([clientId, requestKey, target, text])}`, isRepeat: false };

  const contents = files.map(({ name, content }) => [name, hash('sha256', content)]);
  const prefix = `mcp:${digest([clientId, target, text, contents])}:`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${prefix}, 0))`;
  const [earlier] = await tx.$queryRaw<{ key: string }[]>`
    SELECT key FROM chat_outbox WHERE chat_id = ${chatId}::uuid AND starts_with(key, ${prefix})
    GROUP BY key HAVING NOT bool_or(state = 'failed')
      AND bool_or(finished_at IS NULL OR created_at > now() - make_interval(secs => ${REPEAT_SECONDS}))`;
  return { key: earlier?.key ?? prefix + randomUUID(), isRepeat: earlier !== undefined };
}
