import { setTimeout } from 'node:timers/promises';
import { ChatError, isRefusal } from './chat-error.ts';
import type { ChatMessage, Place } from './types.ts';

/** The most messages read back from one place, newest first. */
export const MAX_HISTORY = 1000;
/** The most chats read beside the known ones, for a pairing code or a group's first mention. */
export const MAX_OTHER_CHATS = 50;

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

/** What the bot may not read must not cost it the rest, nor hold up the live messages behind it. */
export function unlessRefused<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  return patiently(request, signal).catch((error: unknown) => {
    // Passing over a revoked token would count the gap as read.
    if (!isRefusal(error) || error.code === 'chat_bad_token') throw error;
    return undefined;
  });
}

/** Reads each place once, and the chat of each thread too. */
export async function readPlaces(
  places: Place[],
  read: (place: Place) => Promise<ChatMessage[]>,
): Promise<ChatMessage[]> {
  const all = places.flatMap((place): Place[] => [{ chat: place.chat }, place]);
  const found = new Map<string, ChatMessage>();
  for (const place of new Map(all.map((one) => [`${one.chat}/${one.thread ?? ''}`, one])).values()) {
    for (const message of await read(place)) found.set(message.id, message);
  }
  return [...found.values()].sort(
    (a, b) => a.sentAt.localeCompare(b.sentAt) || a.messageId.localeCompare(b.messageId),
  );
}
