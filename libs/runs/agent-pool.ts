import { availableParallelism } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { z } from 'zod';
import { Helper } from '#helper';
import { HermesHost } from '#hermes';
import { type HeldBot, Leases } from '#leases';
import { Extends, Log, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';
import type { SettledPlan } from './agent-plan.ts';
import { AwakeAgent } from './awake-agent.ts';
import { readHistoryMark } from './history-mark.ts';

const PoolSettings = z.object({
  ROOST_IDLE_SECONDS: z.coerce.number().min(0).default(300),
  ROOST_BACKGROUND_SECONDS: z.coerce.number().min(0).default(3600),
  ROOST_MAX_AWAKE: z.coerce.number().int().min(1).default(500),
  ROOST_RESERVED_MEGABYTES: z.coerce.number().min(0).default(256),
});

const ROOM_CHECK_MS = 200;

/** The sandboxes of this worker: one per active conversation, woken on demand and put to sleep when idle. */
@Injectable()
export class AgentPool {
  private readonly agents = new Map<string, AwakeAgent>();
  private readonly limits: z.infer<typeof PoolSettings>;
  // More wakes at once than this only make each of them slower.
  private readonly waking = pLimit(availableParallelism() * 2);

  constructor(
    private readonly host: HermesHost,
    private readonly helper: Helper,
    private readonly leases: Leases,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.limits = settings.read(PoolSettings);
  }

  /** The conversation's agent, ready for a turn. Set its `idleSince` afterwards. */
  async take(
    bot: HeldBot,
    conversationId: string,
    plan: SettledPlan,
    signal: AbortSignal,
  ): Promise<AwakeAgent> {
    const awake = this.agents.get(conversationId);
    if (awake?.planDigest === plan.digest && awake.caller.bot === bot) {
      awake.idleSince = undefined;
      return awake;
    }
    if (awake) await this.close(awake);
    return this.waking(async () => {
      await this.makeRoom(signal);
      return this.wake(bot, conversationId, plan);
    });
  }

  /** The awake agents: all of them, or one bot's. */
  list(botId?: string): AwakeAgent[] {
    return [...this.agents.values()].filter((agent) => !botId || agent.caller.bot.botId === botId);
  }

  /** Resolves once no process of the sandbox is left. */
  close(agent: AwakeAgent): Promise<void> {
    this.forget(agent);
    return agent.hermes.close();
  }

  async closeIdle(): Promise<void> {
    const sleepy = this.list().filter((agent) => {
      if (agent.idleSince === undefined) return false;
      const idleSeconds = (performance.now() - agent.idleSince) / 1000;
      if (idleSeconds < this.limits.ROOST_IDLE_SECONDS) return false;
      return idleSeconds >= this.limits.ROOST_BACKGROUND_SECONDS || !agent.hermes.hasBackgroundWork();
    });
    await Promise.all(sleepy.map((agent) => this.close(agent)));
  }

  private forget(agent: AwakeAgent): void {
    if (this.agents.get(agent.caller.conversationId) === agent)
      this.agents.delete(agent.caller.conversationId);
  }

  /** Puts the longest-idle agents to sleep, or waits for one to become idle, until another fits. */
  private async makeRoom(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (this.agents.size > 0 && this.isFull()) {
      const idle = this.list().filter((agent) => agent.idleSince !== undefined);
      idle.sort((a, b) => (a.idleSince ?? 0) - (b.idleSince ?? 0));
      const evicted = idle.find((agent) => !agent.hermes.hasBackgroundWork()) ?? idle[0];
      await (evicted ? this.close(evicted) : delay(ROOM_CHECK_MS, undefined, { signal }));
    }
  }

  private isFull(): boolean {
    const { ROOST_MAX_AWAKE, ROOST_RESERVED_MEGABYTES } = this.limits;
    return (
      this.agents.size >= ROOST_MAX_AWAKE || process.availableMemory() < ROOST_RESERVED_MEGABYTES * 2 ** 20
    );
  }

  private async wake(bot: HeldBot, conversationId: string, plan: SettledPlan): Promise<AwakeAgent> {
    const started = performance.now();
    const release = this.leases.retain(bot);
    const home = this.host.home(bot.botId);
    const caller = { bot, home, conversationId, run: undefined, latestRun: undefined };
    const socket = this.helper.socketFor(caller);
    const cleanUp = (): void => {
      socket.close();
      release();
    };
    const mark = await readHistoryMark(home, conversationId);
    const hermes = await this.host
      .wake({
        botId: bot.botId,
        sessionId: mark?.sessionId,
        settings: plan.settings,
        serve: (path) => socket.listen(path),
      })
      .catch((error: unknown) => {
        cleanUp();
        throw error;
      });

    const agent = new AwakeAgent(hermes, caller, plan.digest, hermes.resumed ? (mark?.seq ?? 0) : 0);
    const leaseEnded = (): void => void this.close(agent);
    this.agents.set(conversationId, agent);
    bot.signal.addEventListener('abort', leaseEnded);
    if (bot.signal.aborted) leaseEnded();
    void hermes.exited.then(() => {
      bot.signal.removeEventListener('abort', leaseEnded);
      this.forget(agent);
      cleanUp();
    });
    const ms = Math.round(performance.now() - started);
    this.log.info('a bot woke', { botId: bot.botId, conversationId, startedBy: hermes.startedBy, ms });
    return agent;
  }
}

@Extends(sweeps)
export class IdleSweep implements Sweep {
  readonly everyMs = 1000;

  constructor(private readonly pool: AgentPool) {}

  sweep(): Promise<void> {
    return this.pool.closeIdle();
  }
}
