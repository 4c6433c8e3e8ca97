import { z } from 'zod';
import { BotTemplateId } from './bot-templates.ts';
import { Id, Timestamp, TimeZone } from './common.ts';

export const MAX_PERSONA_LENGTH = 20_000;

const BotName = z
  .string()
  .trim()
  .min(1)
  .max(60)
  .refine((name) => !/\p{Cc}/u.test(name), 'Use a single line.');

export const Bot = z
  .object({
    id: Id,
    name: z.string(),
    persona: z.string(),
    modelId: Id.nullable().describe("Null for the installation's default model."),
    timeZone: z.string(),
    owner: z.object({ id: Id, name: z.string() }),
    mine: z.boolean(),
    awake: z.boolean(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Bot' });
export type Bot = z.infer<typeof Bot>;

export const BotChange = z
  .strictObject({
    name: BotName,
    persona: z.string().max(MAX_PERSONA_LENGTH),
    modelId: Id.nullable(),
    timeZone: TimeZone,
  })
  .partial();
export type BotChange = z.infer<typeof BotChange>;

export const NewBot = BotChange.extend({
  name: BotName,
  template: BotTemplateId.optional().describe('Gives the persona, unless that is given too.'),
});
export type NewBot = z.infer<typeof NewBot>;

export const BotShare = z
  .object({ userId: Id, name: z.string(), email: z.string() })
  .meta({ id: 'BotShare' });
export type BotShare = z.infer<typeof BotShare>;
