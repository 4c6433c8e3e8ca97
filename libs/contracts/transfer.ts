import { z } from 'zod';

export const MAX_IMPORT_MEGABYTES = 2048;
export const MAX_IMPORT_FILES = 100_000;

export const ChecklistItem = z
  .object({
    kind: z.enum(['sign_in', 'value', 'file', 'review', 'left_out']),
    subject: z.string(),
    message: z.string(),
  })
  .meta({ id: 'ChecklistItem' });
export type ChecklistItem = z.infer<typeof ChecklistItem>;

export const CHECKLIST_LABELS: Record<ChecklistItem['kind'], string> = {
  sign_in: 'Needs a sign-in',
  value: 'Needs a value',
  file: 'Needs a file',
  review: 'To check',
  left_out: 'Left out',
};

export const ImportReport = z
  .object({
    imported: z
      .record(z.string(), z.number().int())
      .describe('How many of each, such as `skills` or `conversations`.'),
    checklist: z.array(ChecklistItem).describe('What still needs you, and what was left out.'),
  })
  .meta({ id: 'ImportReport' });
export type ImportReport = z.infer<typeof ImportReport>;
