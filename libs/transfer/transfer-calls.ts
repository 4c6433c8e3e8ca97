import { Readable } from 'node:stream';
import { z } from 'zod';
import { ImportReport } from '#contracts/transfer';
import { defineBotCall } from '#leases';

export const importBot = defineBotCall('bot.import', z.null(), ImportReport);
export const exportBot = defineBotCall('bot.export', z.null(), z.instanceof(Readable));
