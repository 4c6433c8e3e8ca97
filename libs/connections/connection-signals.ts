import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { z } from 'zod';
import type { Prisma } from '#db';
import { defineJob, JobQueue, LiveBus } from '#queue';
import type { ConnectionRef, ConnectionRow } from './connection-info.ts';

export const checkJob = defineJob(
  'connection.check',
  z.object({ workspaceId: z.uuid(), id: z.uuid(), checkId: z.uuid() }),
);

export const SESSIONS_CHANNEL = 'connections';

/** Sessions of that connection are to end: all of them, or those older than `revision`. */
export interface SessionNotice {
  id: string;
  revision?: number;
  removed?: true;
}

/** The columns that ask for a test, in place of any that is under way. Follow the commit with `changed`. */
export function newCheck(): Pick<ConnectionRow, 'checkId' | 'checkState' | 'checkedAt'> & {
  checkSteps: Prisma.InputJsonValue;
} {
  return { checkId: newId(), checkState: 'queued', checkSteps: [], checkedAt: new Date() };
}

/** The quick paths to the workers, for after a commit. Sweeps and revisions do the same if these are lost. */
@Injectable()
export class ConnectionSignals {
  constructor(
    private readonly jobs: JobQueue,
    private readonly bus: LiveBus,
  ) {}

  changed(row: ConnectionRow): void {
    this.notify({ id: row.id, revision: row.revision });
    if (row.checkState === 'queued') this.queueCheck(row);
  }

  queueCheck({ workspaceId, id, checkId }: ConnectionRef & { checkId: string }): void {
    this.jobs.add(
      checkJob,
      { workspaceId, id, checkId },
      { deduplication: { id: `${id}-${checkId}`, ttl: 10_000 } },
    );
  }

  notify(notice: SessionNotice): void {
    this.bus.publish(SESSIONS_CHANNEL, notice);
  }
}
