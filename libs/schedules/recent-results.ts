import { Injectable } from '@nestjs/common';
import type { ScheduleResult } from '#contracts/schedules';
import { TenantDb } from '#db';
import type { Member } from '#http';
import { toFiring } from './schedule-row.ts';

const SHOWN = 5;

@Injectable()
export class RecentResults {
  constructor(private readonly db: TenantDb) {}

  /** Each schedule has at most one place, so that a busy one does not hide the others. */
  list({ workspaceId, userId }: Member): Promise<{ items: ScheduleResult[] }> {
    return this.db.run(workspaceId, async (tx) => {
      const latest = await tx.$queryRaw<
        Pick<ScheduleResult, 'id' | 'botId' | 'scheduleId' | 'scheduleName'>[]
      >`
        SELECT f.id, s.bot_id AS "botId", s.id AS "scheduleId", s.name AS "scheduleName"
        FROM bots b JOIN schedules s ON s.bot_id = b.id, LATERAL (
          SELECT id FROM firings WHERE schedule_id = s.id AND state IN ('delivered', 'failed') ORDER BY id DESC LIMIT 1) f
        WHERE b.workspace_id = ${workspaceId}::uuid AND b.owner_id = ${userId}::uuid AND b.deleted_at IS NULL
        ORDER BY f.id DESC LIMIT ${SHOWN}`;
      const firings = await tx.firing.findMany({
        where: { id: { in: latest.map(({ id }) => id) } },
        omit: { eventBody: true },
      });
      const items = latest.flatMap((result) =>
        firings.filter(({ id }) => id === result.id).map((firing) => ({ ...toFiring(firing), ...result })),
      );
      return { items };
    });
  }
}
