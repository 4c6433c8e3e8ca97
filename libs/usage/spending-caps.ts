import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Cap, type CapState } from '#contracts/usage';
import type { Tx } from '#db';
import { Notices } from '#notices';
import { Settings } from '#platform';
import { type CapRow, columnsOf, endOf, stateOf } from './cap-row.ts';

/** `included` is the operator's cap on what one workspace takes of the included models. */
export type Level = 'included' | 'workspace' | 'bot' | 'conversation' | 'schedule';

export interface Subject {
  workspaceId: string;
  level: Level;
  id: string;
}

const MILLION = 1_000_000;

const IncludedCap = z.object({
  ROOST_INCLUDED_DOLLARS: z.coerce.number().pipe(Cap.shape.dollars).default(100),
  ROOST_INCLUDED_TOKENS: z.coerce
    .number()
    .pipe(Cap.shape.tokens)
    .default(500 * MILLION),
});

/** Reads and sets caps. Who may do so is for the caller to check. */
@Injectable()
export class SpendingCaps {
  /** Every level's default, as JSON for the SQL functions. */
  readonly defaults: string;

  constructor(
    private readonly notices: Notices,
    settings: Settings,
  ) {
    const included = settings.read(IncludedCap);
    this.defaults = JSON.stringify({
      included: columnsOf({
        period: 'month',
        dollars: included.ROOST_INCLUDED_DOLLARS,
        tokens: included.ROOST_INCLUDED_TOKENS,
      }),
      workspace: columnsOf({ period: 'month', dollars: 200, tokens: 1000 * MILLION }),
      bot: columnsOf({ period: 'day', dollars: 20, tokens: 50 * MILLION }),
      conversation: columnsOf({ period: 'day', dollars: 10, tokens: 25 * MILLION }),
      schedule: columnsOf({ period: 'day', dollars: 5, tokens: 10 * MILLION }),
    } satisfies Record<Level, unknown>);
  }

  async read(tx: Tx, { workspaceId, level, id }: Subject): Promise<CapState> {
    const [{ row }] = await tx.$queryRaw<[{ row: CapRow }]>`
      SELECT to_jsonb(c) AS row FROM cap_state(${workspaceId}::uuid, ${level}, ${id}::uuid, ${this.defaults}::jsonb) c`;
    return stateOf(row);
  }

  /** It binds from the next call. */
  async set(tx: Tx, subject: Subject, cap: Cap): Promise<CapState> {
    const key = { workspaceId: subject.workspaceId, level: subject.level, subjectId: subject.id };
    await tx.spendingCap.upsert({
      where: { workspaceId_level_subjectId: key },
      create: { ...key, ...columnsOf(cap) },
      update: columnsOf(cap),
    });
    await this.closeNotices(tx, subject);
    return this.read(tx, subject);
  }

  /** Goes back to the level's default. */
  async clear(tx: Tx, subject: Subject): Promise<void> {
    const { workspaceId, level, id } = subject;
    await tx.spendingCap.deleteMany({ where: { workspaceId, level, subjectId: id } });
    await this.closeNotices(tx, subject);
  }

  /** If the changed cap is reached too, that is news again. */
  private async closeNotices(tx: Tx, { workspaceId, level, id }: Subject): Promise<void> {
    for (const period of Cap.shape.period.options) {
      await this.notices.resolve(tx, { workspaceId, dedupeKey: noticeKey(level, id, period) });
    }
  }
}

export function noticeKey(level: Level, id: string, period: Cap['period']): string {
  return `cap ${level} ${id} ${endOf(period).toISOString()}`;
}
