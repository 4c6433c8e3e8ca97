import { z } from 'zod';
import { defineBotCall } from '#leases';

export const noticeChange = defineBotCall('bot.changed', z.null(), z.null());
export const eraseBot = defineBotCall('bot.erase', z.null(), z.null());
/** Cancels what runs, and ends the sandboxes. */
export const sleepBot = defineBotCall('bot.sleep', z.null(), z.null());
/** Ends a deleted conversation's sandbox, and takes it out of Hermes's history. */
export const forgetConversation = defineBotCall(
  'bot.forget',
  z.object({ conversationId: z.uuid() }),
  z.null(),
);
