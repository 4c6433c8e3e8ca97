import { z } from 'zod';
import { Id, PageQuery, Timestamp } from './common.ts';

export const MAX_UPLOAD_MEGABYTES = 2048;
export const MAX_PREVIEW_BYTES = 256 * 1024;
export const MAX_MEMORY_LENGTH = 100_000;
export const MAX_LISTED_FILES = 5000;

export const FileQuery = z.object({
  path: z
    .string()
    .min(1)
    .max(1000)
    .describe("From the bot's home, which is `.`. Its working folder is `work`."),
});
export type FileQuery = z.infer<typeof FileQuery>;

export const HomeFile = z
  .object({
    name: z.string(),
    kind: z.enum(['file', 'folder', 'other']).describe('`other` is a link or a special file.'),
    size: z.number(),
    modifiedAt: Timestamp,
  })
  .meta({ id: 'HomeFile' });
export type HomeFile = z.infer<typeof HomeFile>;

export const Listing = z.object({
  items: z.array(HomeFile).describe(`Folders first, and at most ${MAX_LISTED_FILES}.`),
  total: z.number().int(),
});
export type Listing = z.infer<typeof Listing>;

export const Preview = z.object({
  text: z.string().nullable().describe('Null if the file is not text.'),
  size: z.number(),
  complete: z.boolean(),
});
export type Preview = z.infer<typeof Preview>;

export const Storage = z.object({
  bytes: z.number(),
  quotaBytes: z.number(),
  unreadable: z.number().int().describe('Files and folders that snapshots had to leave out.'),
  savedAt: Timestamp.nullable(),
  problem: z.string().nullable().describe('Why the bot cannot run, or its latest changes are not saved.'),
});
export type Storage = z.infer<typeof Storage>;

export const MemoryName = z.enum(['notes', 'user']);
export type MemoryName = z.infer<typeof MemoryName>;

export const Memory = z
  .object({
    name: MemoryName.describe('`notes` is what the bot has learnt; `user` is what it knows of you.'),
    text: z.string(),
    limit: z.number().int().describe('In characters. Past it, the bot must shorten the text to add to it.'),
    revision: z.string(),
  })
  .meta({ id: 'Memory' });
export type Memory = z.infer<typeof Memory>;

export const MemoryChange = z.strictObject({
  name: MemoryName,
  text: z.string().max(MAX_MEMORY_LENGTH),
  revision: z
    .string()
    .max(100)
    .optional()
    .describe('Refuses the change if the memory is no longer at this one.'),
});
export type MemoryChange = z.infer<typeof MemoryChange>;

export const Area = z.enum(['memory', 'skills', 'files', 'everything']);
export type Area = z.infer<typeof Area>;
export type FileArea = Exclude<Area, 'everything'>;

export const ChangedFile = z.object({ path: z.string(), change: z.enum(['added', 'changed', 'removed']) });
export type ChangedFile = z.infer<typeof ChangedFile>;

export const FileDiff = ChangedFile.extend({
  patch: z.string().nullable().describe('Unified. Null for a file that is large or not text.'),
});
export type FileDiff = z.infer<typeof FileDiff>;

export const HomeChange = z
  .object({
    id: Id,
    area: Area.describe('`everything` is a restore of the whole bot.'),
    summary: z.string().nullable().describe("What a person did. Null for the bot's own changes."),
    fileCount: z.number().int(),
    files: z.array(ChangedFile).describe('The first few.'),
    runs: z
      .array(z.object({ id: Id, conversationId: Id, text: z.string() }))
      .describe('Those that overlapped it.'),
    undone: z.boolean(),
    createdAt: Timestamp,
  })
  .meta({ id: 'HomeChange' });
export type HomeChange = z.infer<typeof HomeChange>;

export const ChangeQuery = PageQuery.extend({ area: Area.optional() });
export type ChangeQuery = z.infer<typeof ChangeQuery>;

export const Undo = z.strictObject({
  force: z.boolean().optional().describe('Also overwrite files that changed again later.'),
});
export type Undo = z.infer<typeof Undo>;

/** A change's title. */
export function describeChange({ area, summary, files, fileCount }: HomeChange): string {
  if (summary) return summary;
  if (area === 'memory') return 'Changed its memory';
  const [first] = files;
  if (!first) return `Changed its ${area}`;
  const verb =
    files.every(({ change }) => change === first.change) && fileCount === files.length
      ? first.change
      : 'changed';
  const name = first.path.replace(/^(work|\.hermes)\//, '');
  return `${verb.charAt(0).toUpperCase()}${verb.slice(1)} ${name}${fileCount > 1 ? ` and ${fileCount - 1} more` : ''}`;
}
