import { Injectable } from '@nestjs/common';
import type { Tx } from '#db';
import { Notices } from '#notices';
import type { ScheduleRef, ScheduleRow } from './schedule-row.ts';

/** What the owner is told of a schedule. Notices leave Roost, so they hold its name and no more of it. */
@Injectable()
export class ScheduleNotices {
  constructor(private readonly notices: Notices) {}

  /** One is open at a time for each topic. */
  async tell(tx: Tx, schedule: ScheduleRow, topic: string, title: string, body: string): Promise<void> {
    const { workspaceId, botId, id } = schedule;
    await this.notices.raise(tx, {
      workspaceId,
      botId,
      userId: schedule.ownerId,
      kind: 'schedule',
      dedupeKey: `schedule:${id}:${topic}`,
      title,
      body,
      link: `/bots/${botId}/schedules`,
    });
  }

  async withdraw(tx: Tx, { workspaceId, id }: ScheduleRef, ...topics: string[]): Promise<void> {
    for (const topic of topics)
      await this.notices.resolve(tx, { workspaceId, dedupeKey: `schedule:${id}:${topic}` });
  }
}
