import { deactivationHooks, type Revoked, type Revoker } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';

/** Pauses the schedules and triggers of a person's bots, and drops the events that were waiting for them. */
@Extends(deactivationHooks)
export class ScheduleDeactivation implements Revoker {
  async revoke(tx: Tx, userId: string): Promise<Revoked> {
    const schedules = await tx.$executeRaw`
      UPDATE schedules s SET state = 'paused', next_at = NULL, mail_cursor = NULL FROM bots b
      WHERE b.id = s.bot_id AND b.owner_id = ${userId}::uuid AND s.state = 'active'`;
    await tx.$executeRaw`
      DELETE FROM firings f USING schedules s JOIN bots b ON b.id = s.bot_id
      WHERE s.id = f.schedule_id AND b.owner_id = ${userId}::uuid AND f.state = 'pending'`;
    return { ended: { schedules } };
  }
}
