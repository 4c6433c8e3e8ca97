import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Clock } from '#platform';
import { defineJob, JobQueue } from '#queue';
import type { ScheduleRow } from './schedule-row.ts';

export const scheduleDue = defineJob(
  'schedule.due',
  z.object({ workspaceId: z.uuid(), id: z.uuid(), dueAt: z.number() }),
);

/** Only what is due this soon has a job. The rest is a row, which costs nothing while it waits. */
export const HORIZON_MS = 10_000;
const RETRY_MS = 10_000;

@Injectable()
export class Alarms {
  constructor(
    private readonly jobs: JobQueue,
    private readonly clock: Clock,
  ) {}

  /** Call it after the commit, as often as you like. */
  set({ workspaceId, id, nextAt }: Pick<ScheduleRow, 'workspaceId' | 'id' | 'nextAt'>): void {
    if (!nextAt) return;
    const dueAt = nextAt.getTime();
    const delay = dueAt - this.clock.now().getTime();
    if (delay > HORIZON_MS) return;
    // A job that failed, or died with its worker, keeps its id. So an overdue schedule gets new ones.
    const round = Math.max(0, Math.floor(-delay / RETRY_MS));
    this.jobs.add(
      scheduleDue,
      { workspaceId, id, dueAt },
      { delay: Math.max(0, delay), jobId: `due-${id}-${dueAt}-${round}` },
    );
  }
}
