import { z } from 'zod';

export const Id = z.uuid();
export const Timestamp = z.iso.datetime();

export const ErrorBody = z
  .object({
    code: z.string().describe('Stable: match on this.'),
    message: z.string(),
    fix: z.string().describe('What to do about it.'),
  })
  .meta({ id: 'ErrorBody' });
export type ErrorBody = z.infer<typeof ErrorBody>;

export const PageQuery = z.object({
  cursor: Id.optional().describe('`nextCursor` of the previous page.'),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});
export type PageQuery = z.infer<typeof PageQuery>;

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** For lists that a stated limit keeps short. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodObject<{ items: z.ZodArray<Item> }> {
  return z.object({ items: z.array(item) });
}

export const TimeZone = z.string().max(64).refine(isTimeZone, 'Use an IANA time zone, such as Europe/Paris.');

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

// Written as ranges, because the API's document is read by tools that know neither \p{Cc} nor \0.
// oxlint-disable no-control-regex
export const SINGLE_LINE = /^[^\x00-\x1f\x7f-\x9f]*$/;
export const WITHOUT_NUL = /^[^\x00]*$/;
