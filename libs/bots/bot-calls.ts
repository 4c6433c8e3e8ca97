import { z } from 'zod';
import { defineBotCall } from '#leases';

export const noticeChange = defineBotCall('bot.changed', z.null(), z.null());
export const eraseBot = defineBotCall('bot.erase', z.null(), z.null());
/** Cancels what runs and ends the sandboxes: the bot's, or one conversation's. */
export const sleepBot = defineBotCall(
  'bot.sleep',
  z.object({ conversationId: z.uuid().optional() }),
  z.null(),
);
