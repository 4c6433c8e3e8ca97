import { Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Part } from '#contracts/conversations';
import { ConversationFeed, loadRuns } from '#conversations';
import type { Run } from '#db';
import { type BotRef, type HeldBot, Leases, WorkerPresence } from '#leases';
import { Log } from '#platform';
import { ActiveRun, type Outcome, STOPPED, WORKER_STOPPED } from './active-run.ts';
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
    private readonly ending: RunEnding,
    private readonly feed: ConversationFeed,
    private readonly log: Log,
  ) {}

  /** Returns once runs have been started, not finished. */
  attend(bot: BotRef): Promise<void> {
    return this.leases.use(bot, (held) => {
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

  private async step(bot: HeldBot): Promise<void> {
    const { stop, withdraw, orphaned, started } = await bot.fenced(async (tx) => {
      // Locked, so that a run cannot end between being read as running and being looked for here.
      const open = await tx.$queryRaw<OpenRun[]>`
        SELECT id, conversation_id AS "conversationId", seq, status, stop_requested AS "stopRequested"
        FROM runs WHERE bot_id = ${bot.botId}::uuid AND finished_at IS NULL ORDER BY id FOR NO KEY UPDATE`;
      const steps = nextSteps(open, (id) => this.isActive(id));
      if (steps.start.length === 0 || this.presence.draining) return { ...steps, started: [] };
      const where = { id: { in: steps.start.map((run) => run.id) } };
      return {
        ...steps,
        started: await tx.run.updateManyAndReturn({
          where,
          data: { status: 'running', startedAt: new Date() },
        }),
      };
    });

    for (const row of started) this.execute(this.activate(bot, row));
    for (const { id } of stop) this.executions.get(id)?.run.stop(STOPPED);
    for (const { id } of withdraw) await this.endUnattended(bot, id, STOPPED);
    for (const { id } of orphaned) await this.endUnattended(bot, id, WORKER_STOPPED);
    if (orphaned.length > 0) await this.step(bot);
  }

  private activate(bot: HeldBot, row: Run, parts?: Part[]): ActiveRun {
    return new ActiveRun(bot, row, (event) => this.feed.publish(row.conversationId, event), parts);
  }

  private execute(run: ActiveRun): void {
    const { bot, info } = run;
    const release = this.leases.retain(bot);
    const leaseEnded = (): void => run.stop(WORKER_STOPPED);
    bot.signal.addEventListener('abort', leaseEnded);
    const done = this.turns
      .run(run)
      .then((outcome) => this.ending.end(run, outcome))
      .catch((error: unknown) => this.log.warn("a run's end was not stored", { runId: info.id, error }))
      .finally(() => {
        bot.signal.removeEventListener('abort', leaseEnded);
        this.executions.delete(info.id);
        if (!bot.signal.aborted)
          this.log.background('starting the next run', this.attend(bot), { botId: bot.botId });
        release();
      });
    this.executions.set(info.id, { run, done });
  }

  private async endUnattended(bot: HeldBot, id: string, outcome: Outcome): Promise<void> {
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
