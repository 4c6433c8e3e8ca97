import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type BotEraser, botErasers, sleepBot } from '#bots';
import { flushRuns, RunQueue } from '#conversations';
import { HermesHost } from '#hermes';
import {
  type BotCallHandler,
  botCallHandlers,
  type HeldBot,
  type ShutdownStep,
  shutdownSteps,
} from '#leases';
import { Extends, Extensions, Settings } from '#platform';
import { STOPPED, WORKER_STOPPED } from './active-run.ts';
import { AgentPool } from './agent-pool.ts';
import { sleepHooks } from './hooks.ts';
import { RunDispatcher } from './run-dispatcher.ts';

@Injectable()
export class BotControl {
  constructor(
    private readonly dispatcher: RunDispatcher,
    private readonly pool: AgentPool,
    private readonly queue: RunQueue,
    private readonly extensions: Extensions,
  ) {}

  /** Cancels the bot's runs, or one conversation's, and resolves once their sandboxes are gone. */
  async sleep(bot: HeldBot, conversationId?: string): Promise<void> {
    const concerns = (id: string): boolean => !conversationId || id === conversationId;
    await bot.fenced((tx) => this.queue.stop(tx, bot, { conversationId }));
    await this.dispatcher.attend(bot);
    const executions = this.dispatcher.active(
      (run) => run.botId === bot.botId && concerns(run.conversationId),
    );
    for (const { run } of executions) run.stop(STOPPED);
    await Promise.all(executions.map(({ done }) => done));
    const agents = this.pool.list(bot.botId).filter((agent) => concerns(agent.caller.conversationId));
    await Promise.all(agents.map((agent) => this.pool.close(agent)));
    if (!conversationId) await Promise.all(this.extensions.of(sleepHooks).map((hook) => hook.sleep(bot)));
  }
}

@Extends(botCallHandlers)
export class SleepHandler implements BotCallHandler<null, null> {
  readonly call = sleepBot;
  readonly answersOnceReleased = true;
  readonly evenIfBarred = true;

  constructor(private readonly control: BotControl) {}

  async handle(bot: HeldBot): Promise<null> {
    await this.control.sleep(bot);
    return null;
  }
}

@Extends(botCallHandlers)
export class FlushHandler implements BotCallHandler<{ conversationId: string }, null> {
  readonly call = flushRuns;

  constructor(private readonly dispatcher: RunDispatcher) {}

  async handle(_: HeldBot, { conversationId }: { conversationId: string }): Promise<null> {
    for (const { run } of this.dispatcher.active((row) => row.conversationId === conversationId))
      await run.save();
    return null;
  }
}

@Extends(botErasers)
export class HomeEraser implements BotEraser {
  constructor(
    private readonly control: BotControl,
    private readonly host: HermesHost,
  ) {}

  async erase(bot: HeldBot): Promise<void> {
    await this.control.sleep(bot);
    await this.host.removeHome(bot.botId);
  }
}

const HAND_OVER_MS = 200;

/** A stopping worker gives runs some time to finish, and interrupts the rest. */
@Extends(shutdownSteps)
export class RunDrain implements ShutdownStep {
  private readonly drainMs: number;

  constructor(
    private readonly dispatcher: RunDispatcher,
    private readonly pool: AgentPool,
    settings: Settings,
  ) {
    this.drainMs = settings.drainSeconds * 1000;
  }

  async finishWork(): Promise<void> {
    const allDone = (): Promise<unknown> => Promise.all(this.dispatcher.active().map(({ done }) => done));
    // Sweeps have stopped, and bots that are done should not wait for the others before they can move.
    const handOver = setInterval(() => {
      this.dispatcher.giveBackWaiting();
      void this.pool.closeIdle();
    }, HAND_OVER_MS);
    await Promise.race([allDone(), delay(this.drainMs, undefined, { ref: false })]);
    clearInterval(handOver);
    this.dispatcher.giveBackWaiting();
    for (const { run } of this.dispatcher.active()) run.stop(WORKER_STOPPED);
    await allDone();
    await Promise.all(this.pool.list().map((agent) => this.pool.close(agent)));
  }
}
