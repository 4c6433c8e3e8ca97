import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { resolveTarget } from '#channels';
import {
  MAX_SCHEDULES_PER_BOT,
  type NewSchedule,
  type ScheduleChange,
  WORKSPACE,
} from '#contracts/schedules';
import { RunQueue } from '#conversations';
import { Prisma, type Tx } from '#db';
import { conflict, invalid } from '#errors';
import type { BotRef } from '#leases';
import { Clock } from '#platform';
import { Quotas } from '#quotas';
import { SpendingCaps } from '#usage';
import { type Dispatch, Firings, NOTHING } from './firings.ts';
import { haltOf } from './halts.ts';
import { ScheduleNotices } from './schedule-notices.ts';
import { isTimed, lock, type Rule, ruleOf, type ScheduleRow, storedRule } from './schedule-row.ts';
import { readWhen } from './timing/read-when.ts';
import { nextTime } from './timing/timing.ts';
import { requireMailbox } from './triggers/mailboxes.ts';

const MAX_MADE_BY_BOT = 20;
const KEPT_DONE = 50;
const NAME_FROM_PROMPT = 50;

type Extras = Partial<Pick<ScheduleRow, 'madeByBot' | 'conversationId' | 'secretHash'>>;

/** Every change to a schedule, whoever asks. Callers check who may, and set the alarm after the commit. */
@Injectable()
export class ScheduleEditor {
  constructor(
    private readonly firings: Firings,
    private readonly runs: RunQueue,
    private readonly caps: SpendingCaps,
    private readonly quotas: Quotas,
    private readonly notices: ScheduleNotices,
    private readonly clock: Clock,
  ) {}

  async create(
    tx: Tx,
    { workspaceId, botId }: BotRef,
    draft: NewSchedule,
    extras: Extras = {},
  ): Promise<ScheduleRow> {
    await this.makeRoom(tx, { workspaceId, botId }, extras.madeByBot);
    const bot = await tx.bot.findUniqueOrThrow({ where: { id: botId } });
    const timeZone = draft.timeZone ?? bot.timeZone;
    const rule = draft.trigger ?? readWhen(draft.when ?? '', timeZone, this.clock.now());
    if (rule.kind === 'mail') await requireMailbox(tx, botId, rule.connectionId);
    if (draft.repeat) requireTimed(rule);
    return tx.schedule.create({
      data: {
        ...extras,
        id: newId(),
        workspaceId,
        botId,
        ownerId: bot.ownerId,
        name: draft.name ?? nameFrom(draft.prompt),
        prompt: draft.prompt,
        rule: storedRule(rule),
        timeZone,
        remaining: draft.repeat,
        quiet: draft.quiet,
        chatTarget: await chatTarget(tx, botId, draft.deliver),
        ...(draft.paused ? { state: 'paused' } : this.activated(rule, timeZone)),
      },
    });
  }

  async change(tx: Tx, row: ScheduleRow, change: ScheduleChange, extras: Extras = {}): Promise<ScheduleRow> {
    const { name, prompt, when, repeat, quiet, timeZone = row.timeZone } = change;
    if (when || repeat) requireTimed(ruleOf(row));
    const rule = when ? readWhen(when, timeZone, this.clock.now()) : ruleOf(row);
    const revived = row.state === 'done' && Boolean(when || repeat);
    const retimed = row.state === 'active' && (when || (timeZone !== row.timeZone && rule.kind === 'cron'));
    if (revived) await this.makeRoom(tx, row, extras.madeByBot ?? row.madeByBot, row.id);
    return tx.schedule.update({
      where: { id: row.id },
      data: {
        ...extras,
        name,
        prompt,
        quiet,
        timeZone,
        rule: storedRule(rule),
        remaining: revived ? (repeat ?? null) : repeat,
        chatTarget:
          change.deliver === row.chatTarget ? undefined : await chatTarget(tx, row.botId, change.deliver),
        ...(prompt && prompt !== row.prompt && { needs: [] }),
        ...((revived || retimed) && this.activated(rule, timeZone)),
      },
    });
  }

  /** A run in progress goes on, and events in line wait. Mail that comes meanwhile is passed over, unless it is kept. */
  async pause(tx: Tx, row: ScheduleRow, { keepMail = false } = {}): Promise<ScheduleRow> {
    if (row.state !== 'active') return row;
    await tx.firing.deleteMany({ where: { scheduleId: row.id, state: 'pending', cause: 'time' } });
    return tx.schedule.update({
      where: { id: row.id },
      data: { state: 'paused', nextAt: null, mailCursor: keepMail ? undefined : null },
    });
  }

  async resume(tx: Tx, row: ScheduleRow): Promise<ScheduleRow> {
    if (row.state === 'active') return row;
    if (row.state === 'done') throw noTimeLeft();
    await this.notices.withdraw(tx, row, 'paused');
    const afresh = { failures: 0, problem: Prisma.DbNull, needs: [] };
    return tx.schedule.update({
      where: { id: row.id },
      data: { ...afresh, ...this.activated(ruleOf(row), row.timeZone) },
    });
  }

  async runNow(tx: Tx, row: ScheduleRow): Promise<{ firingId: string; dispatch: Dispatch }> {
    const halt = await haltOf(tx, row.botId);
    if (halt) throw halt;
    const firingId = await this.firings.addUnlessWaiting(tx, row, 'manual');
    return { firingId, dispatch: await this.firings.startNext(tx, row) };
  }

  /** Its runs' conversations stay, as the record of what the bot did. Call it without the lock. */
  async remove(tx: Tx, id: string): Promise<Dispatch> {
    // A run that is ending locks itself and then the schedule, so this takes them in that order.
    const { workspaceId, botId } = await tx.schedule.findUniqueOrThrow({ where: { id } });
    const running = await tx.firing.findFirst({
      where: { scheduleId: id, state: 'running' },
      select: { runId: true },
    });
    const stop = running?.runId
      ? await this.runs.stop(tx, { workspaceId, botId }, { id: running.runId })
      : NOTHING;
    await this.notices.withdraw(tx, await lock(tx, id), 'paused', 'mailbox', 'chat');
    await this.caps.clear(tx, { workspaceId, level: 'schedule', id });
    await tx.schedule.delete({ where: { id } });
    return stop;
  }

  private activated(rule: Rule, timeZone: string): Pick<ScheduleRow, 'state' | 'nextAt'> {
    const now = this.clock.now();
    if (!isTimed(rule)) return { state: 'active', nextAt: rule.kind === 'mail' ? now : null };
    const nextAt = nextTime(rule, timeZone, now);
    if (!nextAt) throw noTimeLeft();
    return { state: 'active', nextAt };
  }

  private async makeRoom(
    tx: Tx,
    { workspaceId, botId }: BotRef,
    madeByBot = false,
    keep?: string,
  ): Promise<void> {
    // This also makes additions take turns, so the counts below hold.
    await this.quotas.requireRoom(tx, workspaceId, 'schedules');
    const all = await tx.schedule.findMany({
      where: { botId },
      select: { id: true, state: true, madeByBot: true },
      orderBy: { id: 'desc' },
    });
    const live = all.filter(({ state }) => state !== 'done');
    const fix = 'Remove one that is no longer needed.';
    if (live.length >= MAX_SCHEDULES_PER_BOT) {
      throw conflict(
        'too_many_schedules',
        `A bot can have at most ${MAX_SCHEDULES_PER_BOT} schedules and triggers.`,
        fix,
      );
    }
    if (madeByBot && live.filter((each) => each.madeByBot).length >= MAX_MADE_BY_BOT) {
      throw conflict(
        'too_many_schedules',
        `A bot can make at most ${MAX_MADE_BY_BOT} schedules itself.`,
        `${fix} Its owner can add more.`,
      );
    }
    const oldest = all.filter(({ id, state }) => state === 'done' && id !== keep).slice(KEPT_DONE);
    if (oldest.length === 0) return;
    await tx.$executeRaw`
      DELETE FROM schedules s WHERE id = ANY(${oldest.map(({ id }) => id)}::uuid[]) AND NOT EXISTS (
        SELECT FROM firings WHERE schedule_id = s.id AND (state IN ('pending', 'running') OR created_at > now() - interval '7 days'))`;
  }
}

function noTimeLeft(): Error {
  return conflict(
    'time_passed',
    'This schedule has no time left to run at.',
    'Give it a new time, or run it now.',
  );
}

function requireTimed(rule: Rule): void {
  if (!isTimed(rule))
    throw invalid('not_timed', 'A trigger has no times to set or count.', 'Make a schedule instead.');
}

async function chatTarget(
  tx: Tx,
  botId: string,
  deliver: string | undefined,
): Promise<string | null | undefined> {
  if (deliver === undefined) return undefined;
  if (deliver.toLowerCase() === WORKSPACE) return null;
  const { target } = await resolveTarget(tx, botId, deliver);
  const thread = deliver.split(':')[2];
  return thread ? `${target}:${thread}` : target;
}

function nameFrom(prompt: string): string {
  const line = prompt.replace(/\s+/g, ' ');
  if (line.length <= NAME_FROM_PROMPT) return line;
  return `${line.slice(0, NAME_FROM_PROMPT).replace(/ \S*$/, '').toWellFormed()}…`;
}
