import { Injectable } from '@nestjs/common';
import { MAX_RUNS_PER_BOT } from '#contracts/quotas';
import { SystemDb } from '#db';
import { Quotas } from './quotas.ts';

export interface Load {
  running: number;
  /** More workers would start these. */
  waiting: number;
  /** Only a higher quota would start these. */
  overQuota: number;
}

/** The installation's open runs. Those behind an earlier message of their own conversation are not counted. */
@Injectable()
export class RunLoad {
  constructor(
    private readonly db: SystemDb,
    private readonly quotas: Quotas,
  ) {}

  async read(): Promise<Load> {
    const [load] = await this.db.across(
      'run load',
      (tx) => tx.$queryRaw<[Load]>`
        WITH conversation AS (
          SELECT workspace_id, bot_id, bool_or(status = 'running') AS busy
          FROM runs WHERE finished_at IS NULL GROUP BY workspace_id, bot_id, conversation_id
        ), bot AS (
          SELECT workspace_id, count(*) FILTER (WHERE busy) AS running, least(count(*), ${MAX_RUNS_PER_BOT}) AS wanted
          FROM conversation GROUP BY workspace_id, bot_id
        ), workspace AS (
          SELECT sum(running) AS running, sum(wanted) AS wanted,
            greatest(sum(running), quota_of(workspace_id, 'concurrentRuns', ${this.quotas.defaults.concurrentRuns}::integer)) AS most
          FROM bot GROUP BY workspace_id
        ), at_workers AS (SELECT coalesce(sum(waiting_runs), 0) AS waiting FROM workers WHERE alive_until > now())
        SELECT greatest(0, coalesce(sum(running), 0) - (SELECT * FROM at_workers))::integer AS running,
          (coalesce(sum(least(wanted, most) - running), 0) + (SELECT * FROM at_workers))::integer AS waiting,
          coalesce(sum(greatest(0, wanted - most)), 0)::integer AS "overQuota"
        FROM workspace`,
    );
    return load;
  }
}
