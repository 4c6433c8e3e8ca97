import type { ErrorBody } from '#contracts/common';
import { type Firing, type Schedule, type Trigger, WORKSPACE } from '#contracts/schedules';
import type { Firing as FiringRow, Schedule as ScheduleRow, Tx } from '#db';
import { notFound } from '#errors';
import { describeTiming, spellTiming, type Timing } from './timing/timing.ts';

export type { FiringRow, ScheduleRow };

/** The `origin` of a schedule's runs, and the `source` of their conversations. */
export const SCHEDULED = 'schedule';

export interface ScheduleRef {
  workspaceId: string;
  id: string;
}

/** What sets a schedule off. */
export type Rule = Timing | Trigger;

export function ruleOf({ rule }: Pick<ScheduleRow, 'rule'>): Rule {
  return rule as Rule;
}

export function storedRule(rule: Rule): Rule & { version: 1 } {
  return { ...rule, version: 1 };
}

export function isTimed(rule: Rule): rule is Timing {
  return rule.kind !== 'mail' && rule.kind !== 'webhook';
}

/** Every change to a schedule or its firings starts here, so that they take turns. */
export async function tryLock(tx: Tx, id: string): Promise<ScheduleRow | null> {
  await tx.$executeRaw`SELECT FROM schedules WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  return tx.schedule.findUnique({ where: { id } });
}

export async function lock(tx: Tx, id: string): Promise<ScheduleRow> {
  const row = await tryLock(tx, id);
  if (!row) throw notFound('schedule');
  return row;
}

export function toProblem({ code, message, fix }: ErrorBody): ErrorBody {
  return { code, message, fix };
}

const TRIGGER_WORDS = { mail: 'When new mail arrives', webhook: 'When its address is called' };

export function toSchedule(row: ScheduleRow): Schedule {
  const { id, botId, name, prompt, timeZone, quiet, conversationId, madeByBot } = row;
  const rule = ruleOf(row);
  return {
    id,
    botId,
    name,
    prompt,
    kind: rule.kind,
    when: isTimed(rule) ? spellTiming(rule, timeZone) : null,
    description: isTimed(rule) ? describeTiming(rule, timeZone) : TRIGGER_WORDS[rule.kind],
    timeZone,
    state: row.state as Schedule['state'],
    problem: row.problem as ErrorBody | null,
    nextRunAt: (isTimed(rule) && row.nextAt?.toISOString()) || null,
    repeat: row.remaining,
    quiet,
    deliver: row.chatTarget ?? WORKSPACE,
    conversationId,
    connectionId: rule.kind === 'mail' ? rule.connectionId : null,
    madeByBot,
    createdAt: row.createdAt.toISOString(),
  };
}

export function toFiring(row: Omit<FiringRow, 'eventBody'>): Firing {
  const { id, summary, conversationId, runId } = row;
  return {
    id,
    cause: row.cause as Firing['cause'],
    state: row.state as Firing['state'],
    summary,
    reason: row.reason as ErrorBody | null,
    conversationId,
    runId,
    createdAt: row.createdAt.toISOString(),
  };
}
