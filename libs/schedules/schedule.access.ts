import { relationToBot } from '#bots';
import type { Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';
import { type ScheduleNames, scheduleNames } from '#usage';

/** Only the bot's owner sees its schedules, also when the bot is shared. */
@Extends(resourceAccess)
export class ScheduleAccess implements ResourceAccess {
  readonly param = 'scheduleId';
  readonly noun = 'schedule';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    const schedule = await tx.schedule.findUnique({ where: { id }, select: { botId: true } });
    return schedule && (await relationToBot(tx, userId, schedule.botId)) === 'owner' ? 'owner' : undefined;
  }
}

@Extends(scheduleNames)
export class NamesInReports implements ScheduleNames {
  namesOf(tx: Tx, ids: string[]): Promise<{ id: string; name: string }[]> {
    return tx.schedule.findMany({ where: { id: { in: ids } }, select: { id: true, name: true } });
  }
}
