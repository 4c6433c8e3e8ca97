import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { ConnectedApps } from '#app-connections';
import type { NewMail } from '#apps';
import { Prisma, storableJson, TenantDb, type Tx } from '#db';
import { RoostError, unavailable } from '#errors';
import { noteCredential } from '#network-rules';
import { Log, Settings } from '#platform';
import { type Dispatch, Firings, MAX_PENDING, NOTHING } from '../firings.ts';
import { ScheduleNotices } from '../schedule-notices.ts';
import { type ScheduleRow, toProblem, tryLock } from '../schedule-row.ts';
import { requireMailbox } from './mailboxes.ts';

const Pace = z.object({ ROOST_MAIL_CHECK_SECONDS: z.coerce.number().min(1).default(60) });
const FAILURES_BEFORE_NOTICE = 3;
const MAX_SLOWDOWN = 16;

/** Asks a mailbox what is new. No bot wakes and no model is called unless something is. */
@Injectable()
export class MailWatch {
  private readonly everyMs: number;

  constructor(
    private readonly db: TenantDb,
    private readonly apps: ConnectedApps,
    private readonly firings: Firings,
    private readonly notices: ScheduleNotices,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.everyMs = settings.read(Pace).ROOST_MAIL_CHECK_SECONDS * 1000;
  }

  nextCheck({ mailFailures }: ScheduleRow, now: Date): Date {
    return new Date(now.getTime() + this.everyMs * Math.min(2 ** mailFailures, MAX_SLOWDOWN));
  }

  async check(before: ScheduleRow, connectionId: string): Promise<void> {
    const found = await this.look(before, connectionId).catch((error: unknown) =>
      this.explain(error, before),
    );
    if (!found) return;
    const dispatch = await this.db.run(before.workspaceId, async (tx) => {
      const row = await tryLock(tx, before.id);
      // The cursor moves with the mail that it passes, so a slow or repeated check adds nothing twice.
      if (row?.state !== 'active' || row.mailCursor !== before.mailCursor) return NOTHING;
      return found instanceof RoostError ? this.failed(tx, row, found) : this.store(tx, row, found);
    });
    dispatch();
  }

  /** While the line is full, mail waits in the mailbox. */
  private async look(
    { workspaceId, id, botId, mailCursor }: ScheduleRow,
    connectionId: string,
  ): Promise<NewMail | undefined> {
    const pending = await this.db.run(workspaceId, async (tx) => {
      await requireMailbox(tx, botId, connectionId);
      return this.firings.countPending(tx, id);
    });
    if (pending >= MAX_PENDING) return undefined;
    return this.apps.newMailSince({ workspaceId, id: connectionId }, mailCursor ?? undefined);
  }

  private async store(tx: Tx, row: ScheduleRow, { cursor, messages }: NewMail): Promise<Dispatch> {
    // The bot reads this mail without a tool call, which is where a credential is otherwise noticed.
    if (messages.length > 0) await noteCredential(tx, row);
    for (const mail of messages) {
      if (await tx.firing.count({ where: { scheduleId: row.id, eventKey: mail.id } })) continue;
      const body = new TextEncoder().encode(JSON.stringify(mail, null, 1));
      await this.firings.add(tx, row, 'mail', { key: mail.id, type: 'application/json', body });
    }
    const mended = row.mailFailures > 0 && { mailFailures: 0, problem: Prisma.DbNull };
    if (mended) await this.notices.withdraw(tx, row, 'mailbox');
    await tx.schedule.update({ where: { id: row.id }, data: { mailCursor: cursor, ...mended } });
    return messages.length > 0 ? this.firings.startNext(tx, row) : NOTHING;
  }

  /** It keeps trying, since a check costs nothing and the cursor keeps its place. */
  private async failed(tx: Tx, row: ScheduleRow, error: RoostError): Promise<Dispatch> {
    const mailFailures = row.mailFailures + 1;
    await tx.schedule.update({
      where: { id: row.id },
      data: { mailFailures, problem: storableJson(toProblem(error)) },
    });
    if (mailFailures === FAILURES_BEFORE_NOTICE) {
      await this.notices.tell(tx, row, 'mailbox', `“${row.name}” cannot check its mailbox`, error.fix);
    }
    return NOTHING;
  }

  private explain(error: unknown, { id }: ScheduleRow): RoostError {
    if (error instanceof RoostError) return error;
    this.log.warn('a mailbox was not checked', { scheduleId: id, error });
    return unavailable('mailbox_unreachable', 'The mailbox could not be checked.', 'Test its connection.');
  }
}
