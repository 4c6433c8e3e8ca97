import type { JobsOptions } from 'bullmq';
import type { z } from 'zod';
import { extensionPoint } from '#platform';

/** Payloads carry identifiers, never secrets. Jobs can repeat or vanish, so handlers re-read Postgres. */
export interface JobDefinition<Payload = unknown> {
  name: string;
  payload: z.ZodType<Payload>;
  options: JobsOptions;
}

export type PayloadOf<Job> = Job extends JobDefinition<infer Payload> ? Payload : never;

export interface JobHandler<Payload = unknown> {
  readonly job: JobDefinition<Payload>;
  handle(payload: Payload): Promise<void>;
}

export const jobHandlers = extensionPoint<JobHandler>();
export const definedJobs: JobDefinition[] = [];

export function defineJob<Payload>(
  name: string,
  payload: z.ZodType<Payload>,
  options: JobsOptions = {},
): JobDefinition<Payload> {
  const job = { name, payload, options };
  definedJobs.push(job);
  return job;
}
