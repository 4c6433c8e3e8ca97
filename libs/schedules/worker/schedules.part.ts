import { MAX_NAME_LENGTH, NewSchedule } from '#contracts/schedules';
import { storableText } from '#db';
import { invalid } from '#errors';
import { extrasOf, readJobs, STOCK_FILES, type StockJob, writeJobs } from '#hermes';
import { Extends } from '#platform';
import { type Incoming, type Outgoing, type TransferPart, transferParts } from '#transfer';
import { promptWithSkills } from '../run-text.ts';
import { ScheduleEditor } from '../schedule-editor.ts';
import { isTimed, ruleOf, toSchedule } from '../schedule-row.ts';
import type { Timing } from '../timing/timing.ts';

/** Imported jobs are paused, since the Hermes that they came from may still be running them. */
@Extends(transferParts)
export class SchedulesPart implements TransferPart {
  readonly title = 'Schedules';

  constructor(private readonly editor: ScheduleEditor) {}

  async import(incoming: Incoming): Promise<void> {
    const text = await incoming.readText(STOCK_FILES.jobs);
    for (const [index, job] of (text?.trim() ? readJobs(text) : []).entries()) {
      const subject = storableText(job?.name?.slice(0, MAX_NAME_LENGTH) || `Schedule ${index + 1}`);
      await incoming.attempt(subject, () => this.importJob(incoming, subject, job));
    }
  }

  async export({ held, bot, files, notes }: Outgoing): Promise<void> {
    const where = { botId: bot.id, state: { not: 'done' } };
    const rows = await held.fenced((tx) => tx.schedule.findMany({ where, orderBy: { id: 'asc' } }));
    const jobs = rows.flatMap((row) => {
      const [rule, { id, name, prompt, description, repeat, nextRunAt }] = [ruleOf(row), toSchedule(row)];
      if (!isTimed(rule)) {
        notes.push(`The trigger “${name}” is left out.`);
        return [];
      }
      if (rule.kind === 'cron' && row.timeZone !== bot.timeZone) {
        notes.push(`The schedule “${name}” ran in ${row.timeZone}. Hermes will run it in ${bot.timeZone}.`);
      }
      return {
        id,
        name,
        prompt,
        nextRunAt,
        schedule: stockSchedule(rule),
        display: description,
        times: repeat,
      };
    });
    if (jobs.length === 0) return;
    files.set(STOCK_FILES.jobs, writeJobs(jobs));
    notes.push(
      "Schedules run while Hermes's gateway does, and keep their results locally. Pause them in Roost first.",
    );
  }

  private async importJob(incoming: Incoming, subject: string, job: StockJob | undefined): Promise<void> {
    const draft = draftOf(job);
    await incoming.held.fenced((tx) => this.editor.create(tx, incoming.held, draft));
    incoming.count('schedules');
    const extras = extrasOf(job ?? {});
    const without = extras.length > 0 ? ` It came without its ${extras.join(', ')}.` : '';
    incoming.note(
      'review',
      subject,
      `This schedule is paused. Choose where it delivers, then resume it.${without}`,
    );
  }
}

function draftOf(job: StockJob | undefined): NewSchedule {
  const refusal = (message: string): Error =>
    invalid('invalid_job', message, 'Add it by hand if you need it.');
  if (!job) throw refusal('This job has no schedule that Roost can read.');
  if (job.no_agent) throw refusal('This job runs a script without the agent.');
  const { schedule, repeat } = job;
  const left = repeat?.times ? repeat.times - (repeat.completed ?? 0) : undefined;
  if (left !== undefined && left < 1) throw refusal('This job has finished.');
  const { data, error } = NewSchedule.safeParse({
    name: storableText(job.name?.trim().slice(0, MAX_NAME_LENGTH) ?? '') || undefined,
    prompt: storableText(promptWithSkills(job.prompt ?? '', job.skills ?? (job.skill ? [job.skill] : []))),
    when:
      schedule.kind === 'interval'
        ? `every ${schedule.minutes}m`
        : schedule.kind === 'cron'
          ? schedule.expr
          : schedule.run_at,
    repeat: schedule.kind === 'once' ? undefined : left,
    paused: true,
  });
  if (error)
    throw refusal(`This job's ${String(error.issues[0]?.path[0] ?? 'schedule')} is empty or too long.`);
  return data;
}

function stockSchedule(timing: Timing): StockJob['schedule'] {
  if (timing.kind === 'cron') return { kind: 'cron', expr: timing.expression };
  return timing.kind === 'once'
    ? { kind: 'once', run_at: timing.at }
    : { kind: 'interval', minutes: timing.minutes };
}
