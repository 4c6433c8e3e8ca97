import { z } from 'zod';
import { SINGLE_LINE } from './common.ts';

export const MAX_SKILL_MEGABYTES = 10;
/** More than one skill's, because an archive may be a whole repository. */
export const MAX_ARCHIVE_MEGABYTES = 25;
export const MAX_SKILL_TEXT_BYTES = 500_000;

/** As it is listed. A bot can give its own skills any name. */
export const SkillName = z.string().min(1).max(200).min(1).regex(SINGLE_LINE);

export const SKILL_ORIGINS = {
  bundled: 'Bundled with Hermes',
  optional: 'Optional in Hermes',
  shared: 'Shared in this workspace',
  address: 'From an address',
  upload: 'Uploaded',
  owner: 'Written by you',
  bot: 'Written by the bot',
} as const;
export type SkillOrigin = keyof typeof SKILL_ORIGINS;
export const SkillOrigin = z.enum(Object.keys(SKILL_ORIGINS) as [SkillOrigin, ...SkillOrigin[]]);

export const LibrarySource = SkillOrigin.extract(['bundled', 'optional', 'shared']);
export type LibrarySource = z.infer<typeof LibrarySource>;

const Summary = z.object({ name: z.string(), description: z.string() });

export const Skill = Summary.extend({
  origin: SkillOrigin.describe('`bot` is any skill that reached the home by another way than these routes.'),
  changed: z.boolean().describe('Its SKILL.md differs from what was installed or last saved here.'),
  enabled: z.boolean(),
}).meta({ id: 'Skill' });
export type Skill = z.infer<typeof Skill>;

export const LibrarySkill = Summary.extend({
  source: LibrarySource,
  category: z.string(),
  sharedBy: z.string().nullable(),
  canUnshare: z.boolean(),
}).meta({ id: 'LibrarySkill' });
export type LibrarySkill = z.infer<typeof LibrarySkill>;

export const SkillContent = Summary.extend({
  content: z.string().describe('SKILL.md.'),
  files: z.array(
    z.object({
      path: z.string(),
      size: z.number().int(),
      text: z.string().nullable().describe('Null if binary or large.'),
    }),
  ),
  digest: z.string().describe('Of all its files.'),
}).meta({ id: 'SkillContent' });
export type SkillContent = z.infer<typeof SkillContent>;

export const LibraryQuery = z.object({ search: z.string().max(200).default('') });
export type LibraryQuery = z.infer<typeof LibraryQuery>;

export const SkillReference = z.union([
  z.strictObject({ source: LibrarySource, name: SkillName }),
  z.strictObject({ url: z.string().trim().max(2000) }),
]);
export type SkillReference = z.infer<typeof SkillReference>;

export const SkillInstallation = z.strictObject({
  from: SkillReference,
  digest: z
    .string()
    .optional()
    .describe('From the preview. If the skill has changed since, it is not installed.'),
  replace: z.boolean().optional(),
});
export type SkillInstallation = z.infer<typeof SkillInstallation>;

export const UploadQuery = z.object({ replace: z.enum(['true', 'false']).default('false') });
export type UploadQuery = z.infer<typeof UploadQuery>;

export const SkillText = z.strictObject({ content: z.string().max(MAX_SKILL_TEXT_BYTES) });
export type SkillText = z.infer<typeof SkillText>;

export const SkillEdit = SkillText.extend({
  digest: z
    .string()
    .optional()
    .describe('As it was read. If the skill has changed since, the edit is refused.'),
});
export type SkillEdit = z.infer<typeof SkillEdit>;

export const SkillChange = z.strictObject({ enabled: z.boolean() });
export type SkillChange = z.infer<typeof SkillChange>;
