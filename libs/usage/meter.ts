import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { SystemDb } from '#db';
import type { Caller } from '#helper';
import { leaseLost } from '#leases';
import { metrics } from '#metrics';
import { Notices } from '#notices';
import { Extends, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { capReached, noticesOf, type Refusal } from './cap-reached.ts';
import type { CapRow } from './cap-row.ts';
import { InstallationCap, installationCapReached } from './installation-cap.ts';
import { toMicros } from './money.ts';
import { scheduleOf } from './schedule-of-run.ts';
import { SpendingCaps } from './spending-caps.ts';

export interface Use {
  /** With the cached ones. */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** Millionths of a dollar, or null if it has no price. */
  micros: number | null;
}

export interface Charge {
  /** What is called, such as a model's name. */
  label: string;
  /** The operator pays. */
  included: boolean;
  /** What is held against the caps until the call is settled. */
  most: Use;
  /** What is charged if it never is. */
  presumed: Use;
}

/** Call it once: with nothing if the call cost nothing. It never rejects. */
export type Settle = (used?: Use & { estimated: boolean }) => Promise<void>;

/** No paid call may last longer, so a reservation this old has lost its worker. */
export const MAX_CALL_MS = 3_600_000;

/** Every paid call goes through here first. */
@Injectable()
export class Meter {
  constructor(
    private readonly db: SystemDb,
    private readonly caps: SpendingCaps,
    private readonly installation: InstallationCap,
    private readonly notices: Notices,
    private readonly log: Log,
  ) {}

  /** If a cap has no room for the call, this fails the caller's run and throws. */
  async reserve(caller: Caller, { label, included, most, presumed }: Charge): Promise<Settle> {
    const { bot, run, latestRun } = caller;
    const id = newId();
    const held = { tokens: most.inputTokens + most.outputTokens, micros: most.micros ?? 0 };
    const details = JSON.stringify({
      id,
      label,
      included,
      workspace_id: bot.workspaceId,
      bot_id: bot.botId,
      conversation_id: caller.conversationId,
      schedule_id: await scheduleOf(bot, latestRun),
      run_id: latestRun?.id,
      held_tokens: held.tokens,
      held_micros: held.micros,
      ...columnsOf(presumed),
    });
    const [{ refusal }] = await this.db.installation.$queryRaw<
      [{ refusal: Refusal | (CapRow & { level: 'installation' }) | { level: 'lease' } | null }]
    >`
      SELECT coalesce(installation_refusal(${details}::jsonb, ${this.installation.defaults}::jsonb),
        reserve_spending(${details}::jsonb, ${bot.fence}::integer, ${this.caps.defaults}::jsonb)) AS refusal`;
    if (!refusal) {
      return (used) => {
        metrics.paidCalls.inc({ outcome: used ? 'charged' : 'failed' });
        metrics.tokens.inc({ direction: 'input' }, used?.inputTokens ?? 0);
        metrics.tokens.inc({ direction: 'output' }, used?.outputTokens ?? 0);
        return this.settle(
          bot.workspaceId,
          id,
          used && { ...columnsOf(used), state: used.estimated ? 'estimated' : 'reported' },
        );
      };
    }
    if (refusal.level === 'lease') {
      bot.lose();
      throw leaseLost();
    }
    metrics.paidCalls.inc({ outcome: 'refused' });
    if (refusal.level === 'installation') {
      const reason = installationCapReached(refusal);
      run?.fail(reason);
      await this.installation.tellOperators(refusal);
      throw reason;
    }
    const reason = capReached(refusal, held);
    run?.fail(reason);
    await bot.fenced(async (tx) => {
      for (const notice of await noticesOf(tx, bot, refusal, reason)) await this.notices.raise(tx, notice);
    });
    throw reason;
  }

  /** For a call with a price known beforehand, such as speech or an image. If `work` throws, nothing is charged. */
  async charge<T>(
    caller: Caller,
    price: { label: string; dollars: number; included?: boolean },
    work: () => Promise<T>,
  ): Promise<T> {
    const use = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, micros: toMicros(price.dollars) };
    const settle = await this.reserve(caller, {
      label: price.label,
      included: price.included ?? true,
      most: use,
      presumed: use,
    });
    let done = false;
    try {
      const result = await work();
      done = true;
      return result;
    } finally {
      await settle(done ? { ...use, estimated: false } : undefined);
    }
  }

  async settleAbandoned(): Promise<void> {
    const abandoned = await this.db.across(
      'abandoned reservations',
      (tx) => tx.$queryRaw<{ id: string; workspaceId: string }[]>`
        SELECT id, workspace_id AS "workspaceId" FROM usage_calls
        WHERE state = 'reserved' AND created_at < now() - ${MAX_CALL_MS}::integer * interval '1 millisecond' LIMIT 1000`,
    );
    for (const { id, workspaceId } of abandoned) await this.settle(workspaceId, id, { state: 'estimated' });
  }

  private async settle(workspaceId: string, id: string, outcome: object | undefined): Promise<void> {
    try {
      await this.db.installation.$executeRaw`
        SELECT settle_spending(${workspaceId}::uuid, ${id}::uuid, ${outcome ? JSON.stringify(outcome) : null}::jsonb)`;
    } catch (error) {
      this.log.warn('a paid call stays reserved', { workspaceId, error });
    }
  }
}

@Extends(sweeps)
export class ReservationSweep implements Sweep {
  readonly everyMs = 300_000;

  constructor(private readonly meter: Meter) {}

  sweep(): Promise<void> {
    return this.meter.settleAbandoned();
  }
}

function columnsOf({ inputTokens, cachedTokens, outputTokens, micros }: Use): object {
  return { input_tokens: inputTokens, cached_tokens: cachedTokens, output_tokens: outputTokens, micros };
}
