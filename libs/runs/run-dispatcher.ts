import { Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import type { ConversationEvent, Part } from '#contracts/conversations';
import { ConversationFeed, loadRuns } from '#conversations';
import type { Run } from '#db';
import { type BotRef, type HeldBot, Leases, WorkerPresence } from '#leases';
import { metrics } from '#metrics';
import { Log } from '#platform';
import { Quotas } from '#quotas';
import { ActiveRun, type Outcome, outcomeOf, STOPPED, WORKER_STOPPED } from './active-run.ts';
import { AgentPool } from './agent-pool.ts';
import { nextSteps, type OpenRun } from './next-steps.ts';
import { RunEnding } from './run-ending.ts';
import { TurnRunner } from './turn-runner.ts';

interface Execution {
  run: ActiveRun;
  done: Promise<void>;
}

/** Brings a bot's runs in line with Postgres: reads them, takes the next steps, and looks again after each ends. */
@Injectable()
export class RunDispatcher {
  private readonly executions = new Map<string, Execution>();
  private readonly turnsByBot = new WeakMap<HeldBot, LimitFunction>();

  constructor(
    private readonly leases: Leases,
    private readonly presence: WorkerPresence,
    private readonly turns: TurnRunner,
    private readonly pool: AgentPool,
    private readonly ending: RunEnding,
    private readonly feed: ConversationFeed,
    private readonly quotas: Quotas,
    private readonly log: Log,
  ) {}

  /** Returns once runs have been started, not finished. */
  attend(bot: BotRef): Promise<void> {
    return this.leases.useEvenIfBarred(bot, (held) => {
      const inTurn = this.turnsByBot.get(held) ?? pLimit(1);
      this.turnsByBot.set(held, inTurn);
      return inTurn(() => this.step(held));
    });
  }

  isActive(runId: string): boolean {
    return this.executions.has(runId);
  }

  active(matches: (run: Run) => boolean = () => true): Execution[] {
    return [...this.executions.values()].filter(({ run }) => matches(run.info));
  }

  /** Runs that are in line for a sandbox, and could as well start on another worker. */
  waiting(): ActiveRun[] {
    const inLine = this.pool.inLine();
    return this.active()
      .map(({ run }) => run)
      .filter((run) => run.isRepeatable && inLine.has(run.signal));
  }

  giveBackWaiting(): void {
    for (const run of this.waiting()) run.giveBack();
  }

  private async step(bot: HeldBot): Promise<void> {
    const { stop, withdraw, orphaned, started } = await bot.fenced(async (tx) => {
      // Locked, so that a run cannot end between being read as running and being looked for here.
      const open = await tx.$queryRaw<OpenRun[]>`
        SELECT id, conversation_id AS "conversationId", seq, status, stop_requested AS "stopRequested"
        FROM runs WHERE bot_id = ${bot.botId}::uuid AND finished_at IS NULL ORDER BY id FOR NO KEY UPDATE`;
      const wanted = bot.bar ? open.map((run) => ({ ...run, stopRequested: true })) : open;
      const steps = nextSteps(wanted, (id) => this.isActive(id));
      const [oldest] = steps.start;
      if (!oldest || this.presence.draining) return { ...steps, started: [] };
      const slots = await this.quotas.freeRunSlots(tx, bot, oldest.id);
      const where = { id: { in: steps.start.slice(0, slots).map((run) => run.id) } };
      return {
        ...steps,
        started: await tx.run.updateManyAndReturn({
          where,
          data: { status: 'running', startedAt: new Date() },
        }),
      };
    });

    for (const row of started) this.execute(this.activate(bot, row));
    const stopped = bot.bar ? outcomeOf('cancelled', bot.bar) : STOPPED;
    for (const { id } of stop) this.executions.get(id)?.run.stop(stopped);
    for (const { id } of withdraw) await this.endUnattended(bot, id, stopped);
    for (const { id } of orphaned) await this.endUnattended(bot, id, WORKER_STOPPED);
    if (orphaned.length > 0) await this.step(bot);
  }

  private activate(bot: HeldBot, row: Run, parts?: Part[]): ActiveRun {
    const announce = (event: ConversationEvent): void => {
      this.feed.publish(row.conversationId, event);
      // A transcript's rows are limited, so a flood of calls does not become a flood of lines.
      if (event.type !== 'part' || event.part.type !== 'tool' || event.part.state === 'running') return;
      const { id: callId, name, state, errorCode } = event.part;
      this.log.info('a tool was called', {
        botId: bot.botId,
        runId: row.id,
        callId,
        tool: name.slice(0, 64),
        state,
        errorCode,
      });
    };
    return new ActiveRun(bot, row, announce, parts);
  }

  private execute(run: ActiveRun): void {
    const { bot, info } = run;
    const release = this.leases.retain(bot);
    const stopListening = bot.whenInactive((bar) =>
      run.stop(bar ? outcomeOf('cancelled', bar) : WORKER_STOPPED),
    );
    const waitedSeconds = Math.max(0, Date.now() - info.createdAt.getTime()) / 1000;
    metrics.runWait.observe(waitedSeconds);
    this.log.info('a run started', {
      workspaceId: bot.workspaceId,
      botId: bot.botId,
      runId: info.id,
      waitedSeconds,
    });
    const done = this.turns
      .run(run)
      .then((outcome) => (run.isGivenBack ? this.ending.requeue(run) : this.ending.end(run, outcome)))
      .catch((error: unknown) => this.log.warn("a run's end was not stored", { runId: info.id, error }))
      .finally(() => {
        stopListening();
        this.executions.delete(info.id);
        if (!bot.signal.aborted && !run.isGivenBack)
          this.log.background('starting the next run', this.attend(bot), { botId: bot.botId });
        release();
      });
    this.executions.set(info.id, { run, done });
  }

  /** For a run that is not executing here. */
  async endUnattended(bot: HeldBot, id: string, outcome: Outcome): Promise<void> {
    const { row, parts } = await bot.fenced(async (tx) => ({
      row: await tx.run.findUnique({ where: { id } }),
      parts: (await loadRuns(tx, { id }))[0]?.parts,
    }));
    if (!row) return;
    const run = this.activate(bot, row, parts);
    run.demo = row.demo;
    await this.ending.end(run, outcome);
  }
}
