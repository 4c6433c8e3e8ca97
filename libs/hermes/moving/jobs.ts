import { z } from 'zod';
import { invalid, messageOf } from '#errors';
import { STOCK_FILES } from './folder.ts';

/** What Hermes's own scheduler can do with a job, besides prompting the agent. */
const JOB_EXTRAS = ['script', 'no_agent', 'context_from', 'workdir', 'model', 'enabled_toolsets'];

const Job = z.looseObject({
  name: z.string().nullish(),
  prompt: z.string().nullish(),
  skill: z.string().nullish(),
  skills: z.array(z.string()).nullish(),
  schedule: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('cron'), expr: z.string() }),
    z.object({ kind: z.literal('interval'), minutes: z.number() }),
    z.object({ kind: z.literal('once'), run_at: z.string() }),
  ]),
  repeat: z.object({ times: z.number().int().nullish(), completed: z.number().int().nullish() }).nullish(),
});
export type StockJob = z.infer<typeof Job>;

const JobFile = z.union([
  z.array(z.unknown()),
  z.object({ jobs: z.array(z.unknown()).default([]) }).transform(({ jobs }) => jobs),
]);

/** A job that cannot be read is undefined, so that it does not cost the others. */
export function readJobs(text: string): (StockJob | undefined)[] {
  try {
    return JobFile.parse(JSON.parse(text)).map((job) => Job.safeParse(job).data);
  } catch (error) {
    const why = error instanceof SyntaxError ? messageOf(error) : 'it is not a list of jobs';
    throw invalid(
      'invalid_jobs',
      `${STOCK_FILES.jobs} cannot be read: ${why}.`,
      'Add the schedules by hand.',
    );
  }
}

/** The extras that a job, or a call of the `cronjob` tool, really asks for. */
export function extrasOf(job: Record<string, unknown>): string[] {
  return JOB_EXTRAS.filter((name) => job[name] && !['[]', '{}'].includes(JSON.stringify(job[name])));
}

export interface OutgoingJob extends Pick<StockJob, 'schedule'> {
  id: string;
  name: string;
  prompt: string;
  display: string;
  times: number | null;
  /** Null while it is paused. */
  nextRunAt: string | null;
}

export function writeJobs(outgoing: OutgoingJob[]): string {
  const jobs = outgoing.map(({ id, name, prompt, schedule, display, times, nextRunAt }) => ({
    id: id.slice(-12),
    name,
    prompt,
    skills: [],
    schedule: { ...schedule, display },
    schedule_display: display,
    repeat: { times: schedule.kind === 'once' ? 1 : times, completed: 0 },
    enabled: nextRunAt !== null,
    state: nextRunAt ? 'scheduled' : 'paused',
    next_run_at: nextRunAt,
    deliver: 'local',
  }));
  return JSON.stringify({ jobs }, null, 2);
}
