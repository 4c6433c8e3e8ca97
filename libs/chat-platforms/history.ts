import { setTimeout } from 'node:timers/promises';
import { ChatError, ignoreRefusal } from './chat-error.ts';
import type { ChatMessage, Place } from './types.ts';

/** The most messages read back from one place, newest first. */
export const MAX_HISTORY = 1000;

/** Waits out rate limits, so that reading many places does not start over at each one. */
export async function patiently<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ChatError) || !error.retryAfterSeconds) throw error;
      await setTimeout(error.retryAfterSeconds * 1000, undefined, { signal });
    }
  }
}

/** Reads each place once. One that the bot has left, or that has no history, does not cost the others. */
export async function readPlaces(
  places: Place[],
  read: (place: Place) => Promise<ChatMessage[]>,
): Promise<ChatMessage[]> {
  const all = places.flatMap((place): Place[] => [{ chat: place.chat }, place]);
  const found = new Map<string, ChatMessage>();
  for (const place of new Map(all.map((one) => [`${one.chat}/${one.thread ?? ''}`, one])).values()) {
    const messages = await read(place).catch(ignoreRefusal('chat_no_access', 'chat_rejected'));
    for (const message of messages ?? []) found.set(message.id, message);
  }
  return [...found.values()].sort(
    (a, b) => a.sentAt.localeCompare(b.sentAt) || a.messageId.localeCompare(b.messageId),
  );
}
