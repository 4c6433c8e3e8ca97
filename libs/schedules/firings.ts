import { Injectable } from '@nestjs/common';
import { extension } from 'mime-types';
import { v7 as newId } from 'uuid';
import type { Firing } from '#contracts/schedules';
import { AttachmentService, ConversationService, RunQueue } from '#conversations';
import type { Tx } from '#db';
import { RoostError } from '#errors';
import { Clock } from '#platform';
import { haltOf } from './halts.ts';
import { describeEvent, inlineText } from './run-text.ts';
import { ScheduleNotices } from './schedule-notices.ts';
import { type FiringRow, SCHEDULED, type ScheduleRow, toProblem } from './schedule-row.ts';

/** Call it once the transaction has committed. */
export type Dispatch = () => void;
export const NOTHING: Dispatch = () => {};

export const MAX_PENDING = 100;
const KEPT_FIRINGS = 100;
const KEPT_MS = 7 * 24 * 3600_000;

export interface IncomingEvent {
  key: string;
  type: string;
  body: Uint8Array<ArrayBuffer>;
}

/** A schedule's line: firings join it, and become runs one at a time. Every method needs the schedule's lock. */
@Injectable()
export class Firings {
  constructor(
    private readonly conversations: ConversationService,
    private readonly attachments: AttachmentService,
    private readonly runs: RunQueue,
    private readonly notices: ScheduleNotices,
    private readonly clock: Clock,
  ) {}

  async add(
    tx: Tx,
    { id: scheduleId, workspaceId }: ScheduleRow,
    cause: Firing['cause'],
    event?: IncomingEvent,
  ): Promise<string> {
    const id = newId();
    const carried = event && { eventKey: event.key, eventType: event.type, eventBody: event.body };
    await tx.firing.createMany({ data: { id, workspaceId, scheduleId, cause, ...carried } });
    return id;
  }

  /** However often it is asked while a run is going, one more follows. */
  async addUnlessWaiting(tx: Tx, schedule: ScheduleRow, cause: 'time' | 'manual'): Promise<string> {
    const where = { scheduleId: schedule.id, state: 'pending', cause };
    return (await tx.firing.findFirst({ where, select: { id: true } }))?.id ?? this.add(tx, schedule, cause);
  }

  /** A stretch of skipped times is one entry in the history. */
  async noteSkipped(tx: Tx, { id: scheduleId, workspaceId }: ScheduleRow, why: RoostError): Promise<void> {
    const last = await tx.firing.findFirst({
      where: { scheduleId },
      orderBy: { id: 'desc' },
      select: { state: true },
    });
    if (last?.state === 'skipped') return;
    await tx.firing.createMany({
      data: { id: newId(), workspaceId, scheduleId, cause: 'time', state: 'skipped', reason: toProblem(why) },
    });
  }

  countPending(tx: Tx, scheduleId: string): Promise<number> {
    return tx.firing.count({ where: { scheduleId, state: 'pending' } });
  }

  async startNext(tx: Tx, schedule: ScheduleRow): Promise<Dispatch> {
    const scheduleId = schedule.id;
    const firing = await tx.firing.findFirst({
      where: { scheduleId, state: 'pending', ...(schedule.state === 'paused' && { cause: 'manual' }) },
      orderBy: { id: 'asc' },
    });
    if (!firing || (await tx.firing.count({ where: { scheduleId, state: 'running' } }))) return NOTHING;
    if (await haltOf(tx, schedule.botId)) return NOTHING;
    await this.forgetOld(tx, scheduleId);
    return this.start(tx, schedule, firing);
  }

  /** Each run has a new conversation, so the thousandth costs what the first did. */
  private async start(tx: Tx, schedule: ScheduleRow, firing: FiringRow): Promise<Dispatch> {
    const { workspaceId, botId, name } = schedule;
    const starterId = schedule.ownerId;
    const { id: conversationId } = await this.conversations.create(tx, {
      workspaceId,
      botId,
      starterId,
      source: SCHEDULED,
      title: name,
    });
    try {
      const submitted = await this.runs.submit(tx, {
        conversationId,
        origin: SCHEDULED,
        originRef: schedule.id,
        authorName: name,
        ...(await this.messageFor(tx, schedule, firing, conversationId)),
      });
      const data = { state: 'running', conversationId, runId: submitted.run.id, eventBody: null };
      await tx.firing.updateMany({ where: { id: firing.id }, data });
      return () => submitted.dispatch();
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      await tx.conversation.delete({ where: { id: conversationId } });
      // A passing refusal leaves it in line, for the sweep to try again.
      if (error.kind !== 'rate_limited') await this.refused(tx, schedule, firing, error);
      return NOTHING;
    }
  }

  /** Every later run would be refused too, so the schedule pauses, and its events keep their place in line. */
  private async refused(tx: Tx, schedule: ScheduleRow, firing: FiringRow, error: RoostError): Promise<void> {
    const problem = toProblem(error);
    if (!firing.eventBody)
      await tx.firing.updateMany({ where: { id: firing.id }, data: { state: 'skipped', reason: problem } });
    const paused = schedule.state === 'active' && { state: 'paused', nextAt: null };
    await tx.schedule.update({
      where: { id: schedule.id },
      data: { problem, failures: { increment: 1 }, ...paused },
    });
    await this.notices.tell(
      tx,
      schedule,
      'paused',
      `“${schedule.name}” could not start`,
      `${error.message} ${error.fix}`,
    );
  }

  private async messageFor(
    tx: Tx,
    { prompt, workspaceId }: ScheduleRow,
    { cause, eventBody, eventType }: FiringRow,
    conversationId: string,
  ): Promise<{ text: string; attachmentIds?: string[] }> {
    if (!eventBody || !eventType) return { text: prompt };
    const inline = inlineText(eventBody, eventType);
    const text = `${prompt}\n\n${describeEvent(cause, inline)}`;
    if (inline !== undefined) return { text };
    const name = `body.${extension(eventType) || 'bin'}`;
    const file = await this.attachments.store(tx, { workspaceId, conversationId, name, content: eventBody });
    return { text, attachmentIds: [file.id] };
  }

  private async forgetOld(tx: Tx, scheduleId: string): Promise<void> {
    await tx.$executeRaw`
      WITH forgotten AS (
        DELETE FROM firings
        WHERE schedule_id = ${scheduleId}::uuid AND state NOT IN ('pending', 'running')
          AND created_at < ${new Date(this.clock.now().getTime() - KEPT_MS)}
          AND id < (SELECT id FROM firings WHERE schedule_id = ${scheduleId}::uuid ORDER BY id DESC OFFSET ${KEPT_FIRINGS - 1} LIMIT 1)
        RETURNING conversation_id)
      DELETE FROM conversations WHERE id IN (SELECT conversation_id FROM forgotten) AND source = ${SCHEDULED}`;
  }
}
