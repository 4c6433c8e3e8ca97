import { Injectable } from '@nestjs/common';
import type { ScheduleResult } from '#contracts/schedules';
import { TenantDb } from '#db';
import type { Member } from '#http';
import { ownedBy } from './owned-by.ts';
import { toFiring } from './schedule-row.ts';

const SHOWN = 5;

@Injectable()
export class RecentResults {
  constructor(private readonly db: TenantDb) {}

  /** Each schedule has at most one place, so that a busy one does not hide the others. */
  list(member: Member): Promise<{ items: ScheduleResult[] }> {
    return this.db.run(member.workspaceId, async (tx) => {
      const schedules = await tx.schedule.findMany({
        where: { ...(await ownedBy(tx, member)), resultId: { not: null } },
        select: { id: true, botId: true, name: true, resultId: true },
        orderBy: { resultId: 'desc' },
        take: SHOWN,
      });
      const firings = await tx.firing.findMany({
        where: { id: { in: schedules.map(({ resultId }) => resultId!) } },
        omit: { eventBody: true },
      });
      const items = schedules.flatMap(({ id: scheduleId, botId, name: scheduleName, resultId }) =>
        firings
          .filter(({ id }) => id === resultId)
          .map((firing) => ({ ...toFiring(firing), botId, scheduleId, scheduleName })),
      );
      return { items };
    });
  }
}
