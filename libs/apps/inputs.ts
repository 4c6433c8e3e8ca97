import { z } from 'zod';
import { invalid } from '#errors';

/** A bare address and nothing else, so that the approval rule and the mail server read the same recipient. */
export const Address = z
  .string()
  .trim()
  .max(254)
  .regex(/^[\w'+=&.-]+@[A-Za-z\d-]+(\.[A-Za-z\d-]+)+$/, 'must be one bare address, such as name@example.com');
export const Addresses = z.array(Address).max(100);

export const OneLine = z
  .string()
  .max(900)
  .regex(/^[^\r\n]*$/, 'must be one line');
export const PageSize = z.int().min(1).max(50).default(20);
export const PageToken = z.string().max(4000).optional().describe('next_page_token of the previous page');
export const Offset = z.int().min(0).default(0).describe('Where to continue, as a cut result tells you');

/** For the tools that return a file's content. */
export const FileReading = {
  offset: Offset,
  as_file: z.boolean().default(false).describe('Return the file itself, not its text'),
};

export const NewFile = z.strictObject({
  name: OneLine.min(1),
  text: z.string().optional(),
  base64: z.base64().optional().describe('For binary content, in place of text'),
});

export function contentOf({ name, text, base64 }: z.output<typeof NewFile>): Buffer {
  if (text !== undefined && base64 === undefined) return Buffer.from(text);
  if (base64 !== undefined && text === undefined) return Buffer.from(base64, 'base64');
  throw invalid('invalid_arguments', `${name} needs either text or base64.`, 'Give exactly one of them.');
}
