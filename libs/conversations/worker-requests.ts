import { z } from 'zod';
import { botRefSchema, defineBotCall } from '#leases';
import { defineJob } from '#queue';

/** Look at this bot's open runs: start, stop or close whichever need it. */
export const runBot = defineJob('bot.run', botRefSchema);

/** Store what a conversation's run has produced so far. */
export const flushRuns = defineBotCall('runs.flush', z.object({ conversationId: z.uuid() }), z.null());
