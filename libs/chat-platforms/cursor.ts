import { z } from 'zod';

const Cursor = z.object({
  version: z.literal(1),
  bot: z.string(),
  /** Everything up to this time, in milliseconds, has been stored. */
  at: z.number(),
  /** Telegram's next update. */
  offset: z.number().optional(),
  /** Discord's gateway session, at the last event stored. */
  session: z.object({ sessionId: z.string(), resumeURL: z.string(), sequence: z.number() }).optional(),
});
export type Cursor = z.infer<typeof Cursor>;

/** Another bot's cursor, left from before a change of token, would skip this bot's messages: it is ignored. */
export function readCursor(text: string | null | undefined, bot: string): Cursor | undefined {
  try {
    const cursor = Cursor.parse(JSON.parse(text ?? ''));
    return cursor.bot === bot ? cursor : undefined;
  } catch {
    return undefined;
  }
}
