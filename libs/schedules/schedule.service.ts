import { Injectable } from '@nestjs/common';
import { hashSecret, newSecret } from '#accounts';
import { listChats } from '#channels';
import type {
  Firing,
  NewSchedule,
  PreviewQuery,
  Schedule,
  ScheduleChange,
  ScheduleChoices,
  SchedulePreview,
  ScheduleQuery,
} from '#contracts/schedules';
import type { Cap, CapState } from '#contracts/usage';
import { newestFirst, type Page, type PageRequest, TenantDb, toPage, type Tx } from '#db';
import { invalid } from '#errors';
import type { Member } from '#http';
import type { BotRef } from '#leases';
import { Clock, Settings } from '#platform';
import { SpendingCaps } from '#usage';
import { Alarms } from './alarms.ts';
import { ownedBy } from './owned-by.ts';
import { ScheduleEditor } from './schedule-editor.ts';
import { lock, ruleOf, type ScheduleRef, type ScheduleRow, toFiring, toSchedule } from './schedule-row.ts';
import { readWhen } from './timing/read-when.ts';
import { describeTiming, nextTimes } from './timing/timing.ts';
import { mailboxesOf } from './triggers/mailboxes.ts';

const PREVIEWED_RUNS = 5;
const UPCOMING = 5;
/** What the owner has edited is the owner's, whoever made it. */
const ADOPTED = { madeByBot: false };

/** Schedules, as their owner works on them. */
@Injectable()
export class ScheduleService {
  constructor(
    private readonly db: TenantDb,
    private readonly editor: ScheduleEditor,
    private readonly alarms: Alarms,
    private readonly caps: SpendingCaps,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  list(member: Member, query: ScheduleQuery): Promise<Page<Schedule>> {
    return this.db.run(member.workspaceId, async (tx) => {
      const rows = await tx.schedule.findMany(newestFirst(query, await ownedBy(tx, member, query.bot)));
      return toPage(query, rows.map(toSchedule));
    });
  }

  upcoming(member: Member): Promise<{ items: Schedule[] }> {
    return this.db.run(member.workspaceId, async (tx) => {
      const rows = await tx.schedule.findMany({
        where: {
          ...(await ownedBy(tx, member)),
          nextAt: { not: null },
          NOT: { rule: { path: ['kind'], equals: 'mail' } },
        },
        orderBy: { nextAt: 'asc' },
        take: UPCOMING,
      });
      return { items: rows.map(toSchedule) };
    });
  }

  async preview({ workspaceId, botId }: BotRef, query: PreviewQuery): Promise<SchedulePreview> {
    const { timeZone: ofBot } = await this.db.run(workspaceId, (tx) =>
      tx.bot.findUniqueOrThrow({ where: { id: botId } }),
    );
    const [timeZone, now] = [query.timeZone ?? ofBot, this.clock.now()];
    const timing = readWhen(query.when, timeZone, now);
    const nextRuns = nextTimes(timing, timeZone, now, PREVIEWED_RUNS).map((time) => time.toISOString());
    return { description: describeTiming(timing, timeZone), timeZone, nextRuns };
  }

  choices({ workspaceId, botId }: BotRef): Promise<ScheduleChoices> {
    return this.db.run(workspaceId, async (tx) => ({
      chats: await listChats(tx, botId),
      mailboxes: await mailboxesOf(tx, botId),
    }));
  }

  async create(bot: BotRef, draft: NewSchedule): Promise<Schedule> {
    const { secretHash, webhookUrl } = draft.trigger?.kind === 'webhook' ? this.newAddress() : {};
    const row = await this.db.run(bot.workspaceId, (tx) =>
      this.editor.create(tx, bot, draft, { secretHash }),
    );
    this.alarms.set(row);
    return { ...toSchedule(row), webhookUrl };
  }

  async show({ workspaceId, id }: ScheduleRef): Promise<Schedule> {
    return toSchedule(
      await this.db.run(workspaceId, (tx) => tx.schedule.findUniqueOrThrow({ where: { id } })),
    );
  }

  change(ref: ScheduleRef, change: ScheduleChange): Promise<Schedule> {
    return this.edit(ref, (tx, row) => this.editor.change(tx, row, change, ADOPTED));
  }

  pause(ref: ScheduleRef): Promise<Schedule> {
    return this.edit(ref, (tx, row) => this.editor.pause(tx, row));
  }

  resume(ref: ScheduleRef): Promise<Schedule> {
    return this.edit(ref, (tx, row) => this.editor.resume(tx, row));
  }

  async replaceAddress(ref: ScheduleRef): Promise<Schedule> {
    const { secretHash, webhookUrl } = this.newAddress();
    const schedule = await this.edit(ref, (tx, row) => {
      if (ruleOf(row).kind !== 'webhook')
        throw invalid('not_a_webhook', 'Only a webhook has an address.', 'Choose a webhook.');
      return tx.schedule.update({ where: { id: row.id }, data: { secretHash } });
    });
    return { ...schedule, webhookUrl };
  }

  async runNow({ workspaceId, id }: ScheduleRef): Promise<Firing> {
    const { firing, dispatch } = await this.db.run(workspaceId, async (tx) => {
      const started = await this.editor.runNow(tx, await lock(tx, id));
      return { ...started, firing: await tx.firing.findUniqueOrThrow({ where: { id: started.firingId } }) };
    });
    dispatch();
    return toFiring(firing);
  }

  async remove({ workspaceId, id }: ScheduleRef): Promise<void> {
    (await this.db.run(workspaceId, (tx) => this.editor.remove(tx, id)))();
  }

  async history({ workspaceId, id }: ScheduleRef, page: PageRequest): Promise<Page<Firing>> {
    return this.db.run(workspaceId, async (tx) => {
      const rows = await tx.firing.findMany({
        ...newestFirst(page, { scheduleId: id }),
        omit: { eventBody: true },
      });
      return toPage(page, await endFruitlessWaits(tx, rows.map(toFiring)));
    });
  }

  readCap(ref: ScheduleRef): Promise<CapState> {
    return this.db.run(ref.workspaceId, (tx) => this.caps.read(tx, { ...ref, level: 'schedule' }));
  }

  /** It also adopts the schedule, or the bot could shed the cap by removing it and making it again. */
  setCap(ref: ScheduleRef, cap: Cap): Promise<CapState> {
    return this.db.run(ref.workspaceId, async (tx) => {
      await tx.schedule.update({ where: { id: ref.id }, data: ADOPTED });
      return this.caps.set(tx, { ...ref, level: 'schedule' }, cap);
    });
  }

  clearCap(ref: ScheduleRef): Promise<void> {
    return this.db.run(ref.workspaceId, (tx) => this.caps.clear(tx, { ...ref, level: 'schedule' }));
  }

  private async edit(
    { workspaceId, id }: ScheduleRef,
    work: (tx: Tx, row: ScheduleRow) => Promise<ScheduleRow>,
  ): Promise<Schedule> {
    const row = await this.db.run(workspaceId, async (tx) => work(tx, await lock(tx, id)));
    this.alarms.set(row);
    return toSchedule(row);
  }

  private newAddress(): { secretHash: string; webhookUrl: string } {
    const secret = newSecret();
    return { secretHash: hashSecret(secret), webhookUrl: `${this.settings.publicUrl}/api/hooks/${secret}` };
  }
}

const NOT_ALLOWED = {
  code: 'not_allowed',
  message: 'What it asked for was denied, expired or became void.',
  fix: 'Run it again if you still want it.',
};

/** A bare no or an expiry starts no run, so nothing is stored when such a wait ends. */
async function endFruitlessWaits(tx: Tx, firings: Firing[]): Promise<Firing[]> {
  const waiting = firings.flatMap(
    ({ state, conversationId }) => (state === 'waiting' && conversationId) || [],
  );
  if (waiting.length === 0) return firings;
  const over = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM unnest(${waiting}::uuid[]) AS waiting (id)
    WHERE NOT EXISTS (SELECT FROM approvals WHERE conversation_id = waiting.id AND closed_at IS NULL)
      AND NOT EXISTS (SELECT FROM runs WHERE conversation_id = waiting.id AND finished_at IS NULL)`;
  const ended = new Set<string | null>(over.map(({ id }) => id));
  return firings.map((firing) =>
    ended.has(firing.conversationId) ? { ...firing, state: 'stopped', reason: NOT_ALLOWED } : firing,
  );
}
