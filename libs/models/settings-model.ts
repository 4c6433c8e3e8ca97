import { z } from 'zod';
import { ModelKey, Prices } from '#contracts/models';
import type { Settings } from '#platform';
import { type Model, SETTINGS_MODEL_ID, toModel } from './model.ts';
import { DEMO } from './providers.ts';

const PriceList = z
  .string()
  .regex(
    /^[\d.]+(, ?[\d.]+){1,2}$/,
    'write input,output or input,output,cached in dollars per million tokens, such as 3,15',
  )
  .transform((text): Prices => {
    const [input = 0, output = 0, cachedInput] = text.split(',').map(Number);
    return { input, output, cachedInput };
  })
  .pipe(Prices);

const ModelSettings = z
  .object({
    ROOST_MODEL: z.string().trim().optional(),
    ROOST_MODEL_URL: z.string().optional(),
    ROOST_MODEL_KEY: ModelKey.optional(),
    ROOST_MODEL_PROVIDER: z.string().default('custom'),
    ROOST_MODEL_CONTEXT: z.coerce.number().int().optional(),
    ROOST_MODEL_MAX_OUTPUT: z.coerce.number().int().min(256).optional(),
    ROOST_MODEL_VISION: z.stringbool().optional(),
    ROOST_MODEL_PRICES: PriceList.optional(),
  })
  .refine((set) => set.ROOST_MODEL || !set.ROOST_MODEL_URL, {
    path: ['ROOST_MODEL'],
    message: 'must name the model at ROOST_MODEL_URL',
  })
  .refine(
    (set) =>
      !set.ROOST_MODEL ||
      set.ROOST_MODEL === DEMO ||
      set.ROOST_MODEL_URL ||
      set.ROOST_MODEL_PROVIDER !== 'custom',
    {
      path: ['ROOST_MODEL_URL'],
      message: 'must say where ROOST_MODEL is served',
    },
  );

export function readSettingsModel(settings: Settings): Model | undefined {
  const set = settings.read(ModelSettings);
  if (!set.ROOST_MODEL) return undefined;
  const model = toModel(SETTINGS_MODEL_ID, 'included', {
    provider: set.ROOST_MODEL === DEMO && !set.ROOST_MODEL_URL ? DEMO : set.ROOST_MODEL_PROVIDER,
    url: set.ROOST_MODEL_URL,
    name: set.ROOST_MODEL,
    key: set.ROOST_MODEL_KEY,
    contextLength: set.ROOST_MODEL_CONTEXT,
    maxOutputTokens: set.ROOST_MODEL_MAX_OUTPUT,
    vision: set.ROOST_MODEL_VISION,
    prices: set.ROOST_MODEL_PRICES,
  });
  return { ...model, isDefault: true };
}
