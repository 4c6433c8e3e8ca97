import { z } from 'zod';
import { Id } from './common.ts';

export const ModelProvider = z
  .object({
    id: z.string(),
    name: z.string(),
    url: z.string().describe('The usual base URL. Empty if there is none.'),
    kind: z.enum(['hosted', 'local', 'custom', 'demo']),
    keysUrl: z.string().optional().describe('Where to make a key.'),
    hint: z.string().optional(),
  })
  .meta({ id: 'ModelProvider' });
export type ModelProvider = z.infer<typeof ModelProvider>;

const Price = z.number().min(0).max(10_000);

export const Prices = z
  .strictObject({ input: Price, output: Price, cachedInput: Price.optional() })
  .meta({ id: 'Prices', description: 'US dollars per million tokens.' });
export type Prices = z.infer<typeof Prices>;

export const ModelChoice = z
  .object({
    id: Id,
    label: z.string(),
    source: z.enum(['included', 'own']).describe("The operator's, or on the workspace's own key."),
    host: z.string().nullable().describe("Where a workspace's own model sends the bot's conversations."),
    demo: z.boolean(),
    isDefault: z.boolean().describe('Bots with no model of their own choosing use it.'),
    contextLength: z.number().int(),
    prices: Prices.nullable(),
  })
  .meta({ id: 'ModelChoice' });
export type ModelChoice = z.infer<typeof ModelChoice>;

export const ModelDetails = ModelChoice.extend({
  provider: z.string(),
  url: z.string(),
  name: z.string(),
  hasKey: z.boolean(),
  maxOutputTokens: z.number().int(),
  vision: z.boolean(),
  fromSettings: z.boolean().describe('It comes from ROOST_MODEL, so it cannot be changed here.'),
}).meta({ id: 'ModelDetails' });
export type ModelDetails = z.infer<typeof ModelDetails>;

export const ModelKey = z
  .string()
  .trim()
  .max(4096)
  .transform((key) => key.replace(/^Bearer\s+/i, ''))
  .refine((key) => /^[!-~]*$/.test(key), 'A key has no spaces or special characters. Copy it again.');

const Line = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .refine((text) => !/\p{Cc}/u.test(text), 'Use a single line.');

export const ModelEndpoint = z.strictObject({
  provider: z.string().max(40).describe("A provider's id. `demo` needs nothing else."),
  url: z.string().trim().max(2000).optional().describe("By default, the provider's usual one."),
  key: ModelKey.optional(),
});
export type ModelEndpoint = z.infer<typeof ModelEndpoint>;

export const ModelChange = z
  .strictObject({
    label: Line,
    key: ModelKey,
    contextLength: z.number().int().min(1).max(100_000_000),
    maxOutputTokens: z.number().int().min(256).max(1_000_000),
    vision: z.boolean().describe('It can read images.'),
    prices: Prices.nullable(),
  })
  .partial();
export type ModelChange = z.infer<typeof ModelChange>;

export const NewModel = ModelChange.extend({
  ...ModelEndpoint.shape,
  name: Line.optional().describe("The provider's name for the model."),
});
export type NewModel = z.infer<typeof NewModel>;

export const ListedModel = z
  .object({ name: z.string(), contextLength: z.number().optional(), prices: Prices.optional() })
  .meta({ id: 'ListedModel' });
export type ListedModel = z.infer<typeof ListedModel>;
