import { z } from 'zod';
import { DirectCall, DirectResult } from '#contracts/connections';
import { defineBotCall } from '#leases';

/** The owner's own call of a tool, as the bot has it. */
export const directCall = defineBotCall(
  'connection.call',
  DirectCall.extend({ connectionId: z.uuid() }),
  DirectResult,
);
