import type { Api } from 'grammy';
import type { Listener } from '../listener.ts';
import { call } from './errors.ts';
import { toEvent } from './events.ts';

const POLL_SECONDS = 30;
/** Updates are kept for a day, and after a quiet week their numbers restart anywhere: an old offset could skip them. */
const OFFSET_LIFETIME_MS = 2 * 24 * 3600_000;

export async function poll(api: Api, listener: Listener): Promise<void> {
  // grammY declares the type of a polyfill, and takes the real thing.
  const signal = listener.signal as Parameters<Api['getMe']>[0];
  const bot = await call.repeatable(() => api.getMe(signal));
  await listener.identify(String(bot.id));

  // The first poll returns at once, to learn that polling works.
  for (let timeout = 0; !listener.signal.aborted; timeout = POLL_SECONDS) {
    const offset = Date.now() - listener.cursor.at < OFFSET_LIFETIME_MS ? listener.cursor.offset : undefined;
    const updates = await call.repeatable(() =>
      api.getUpdates({ offset, timeout, allowed_updates: ['message', 'callback_query'] }, signal),
    );
    listener.connected();
    for (const update of updates) {
      await listener.inOrder(async () => {
        const event = toEvent(update, bot);
        if (event) await listener.store(event);
        await listener.advance({ offset: update.update_id + 1, at: Date.now() });
      });
    }
  }
}
