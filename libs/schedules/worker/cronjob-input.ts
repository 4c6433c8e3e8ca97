import { z } from 'zod';
import { formatInZone, MAX_NAME_LENGTH, MAX_PROMPT_LENGTH, type ScheduleChange } from '#contracts/schedules';
import { storableText } from '#db';
import { invalid } from '#errors';
import { extrasOf } from '#hermes';
import { promptWithSkills } from '../run-text.ts';
import { type ScheduleRow, toSchedule } from '../schedule-row.ts';
import { minutesIn } from '../timing/phrases.ts';

const PROMPT_PREVIEW = 300;

/** Models fill the parameters that they do not mean to use with null or with nothing. */
const text = (most: number, description: string): z.ZodType<string | undefined> =>
  z
    .string()
    .trim()
    .max(most)
    .nullish()
    .describe(description)
    .transform((given) => (given ? storableText(given) : undefined));

export const CronjobInput = z.looseObject({
  action: z.enum(['create', 'list', 'update', 'pause', 'resume', 'remove', 'run']),
  job_id: text(MAX_NAME_LENGTH, 'For every action but create and list.'),
  prompt: text(MAX_PROMPT_LENGTH, 'The whole task.'),
  schedule: text(
    200,
    "In the user's time zone: cron ('0 8 * * 1-5'), 'every 2h', or once: 'in 30m', '2030-06-01T09:00'.",
  ),
  name: text(MAX_NAME_LENGTH, 'A few words.'),
  repeat: z.number().int().max(1_000_000).nullish().describe('Stop after this many runs.'),
  deliver: text(
    200,
    "Omit it for this chat. Or 'local' for the workspace, 'telegram', 'slack' or 'discord' for the owner's chat there, or a listed chat.",
  ),
  skills: z
    .array(z.string().max(100))
    .max(20)
    .nullish()
    .describe('Skills to load first. Give them with the prompt.'),
});
export type CronjobInput = z.output<typeof CronjobInput>;

export function changeOf(input: CronjobInput): ScheduleChange {
  // Ignoring one would make a job that does something other than what was asked.
  const [unsupported] = extrasOf(input);
  if (unsupported)
    throw invalid(
      'invalid_arguments',
      `Jobs here have no ${unsupported}.`,
      'Say in the prompt what to run and where.',
    );
  const { name, prompt, schedule, repeat, skills } = input;
  if (skills?.length && !prompt)
    throw invalid('invalid_arguments', 'Skills come with a prompt.', 'Give the prompt too.');
  return {
    // A second line could pass for another fact on the approval's card.
    name: name?.replace(/\s+/g, ' '),
    prompt: prompt && storableText(promptWithSkills(prompt, skills ?? [])),
    // To Hermes a bare "30m" is once, half an hour from now.
    when:
      schedule && /^\d/.test(schedule) && minutesIn(schedule.toLowerCase()) !== undefined
        ? `in ${schedule}`
        : schedule,
    repeat: typeof repeat === 'number' && repeat < 1 ? null : (repeat ?? undefined),
  };
}

export function jobOf(row: ScheduleRow): object {
  const { id, name, prompt, description, timeZone, nextRunAt, state, deliver, repeat, problem } =
    toSchedule(row);
  return {
    job_id: id,
    name,
    prompt_preview: prompt.slice(0, PROMPT_PREVIEW),
    schedule: description,
    next_run_at: nextRunAt && `${formatInZone(nextRunAt, timeZone)} (${timeZone})`,
    state,
    deliver,
    repeat: repeat ?? undefined,
    last_error: problem?.message,
  };
}
