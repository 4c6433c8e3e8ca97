import { z } from 'zod';
import type { BotHome } from '#hermes';

const HistoryMark = z.object({
  version: z.literal(1),
  sessionId: z.string().max(200),
  /** The last run that Hermes's own history holds in full. */
  seq: z
    .number()
    .int()
    .min(0)
    .max(2 ** 31 - 1),
});
export type HistoryMark = z.infer<typeof HistoryMark>;

const MAX_MARK_BYTES = 1024;

// In the home, beside Hermes's history, so that a snapshot or a restore moves the two together.
const FOLDER = '.roost/conversations';
const pathOf = (conversationId: string): string => `${FOLDER}/${conversationId}.json`;

/** The bot can spoil the file. That costs it a session, which the transcript then makes up for. */
export function readHistoryMark(home: BotHome, conversationId: string): Promise<HistoryMark | undefined> {
  return home.root
    .read(pathOf(conversationId), MAX_MARK_BYTES)
    .then((content) => HistoryMark.parse(JSON.parse(content.toString())))
    .catch(() => undefined);
}

export function writeHistoryMark(home: BotHome, conversationId: string, mark: HistoryMark): Promise<void> {
  return home.root.write(pathOf(conversationId), JSON.stringify(mark));
}

export function removeHistoryMark(home: BotHome, conversationId: string): Promise<void> {
  return home.root.remove(pathOf(conversationId));
}

export async function markedConversations(home: BotHome): Promise<Set<string>> {
  const entries = (await home.root.stat(FOLDER)) ? await home.root.list(FOLDER) : [];
  return new Set(entries.map(({ name }) => name.replace(/\.json$/, '')));
}
