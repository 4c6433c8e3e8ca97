import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { HermesHost } from '#hermes';
import { type HeldBot, type WorkerLoad, workerLoads, WorkerPresence } from '#leases';
import { type MetricCollector, metricCollectors, metrics } from '#metrics';
import { Extends, Log, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { availableMemory } from '#sandbox';
import { Admission, type Room } from './admission.ts';
import type { SettledPlan } from './agent-plan.ts';
import { AwakeAgent } from './awake-agent.ts';
import { readHistoryMark } from './history-mark.ts';
import { LeasedSandboxes } from './leased-sandboxes.ts';

const PoolSettings = z.object({
  ROOST_IDLE_SECONDS: z.coerce.number().min(0).default(300),
  ROOST_BACKGROUND_SECONDS: z.coerce.number().min(0).default(3600),
  ROOST_MAX_AWAKE: z.coerce.number().int().min(1).default(500),
  ROOST_RESERVED_MEGABYTES: z.coerce.number().min(0).default(256),
  ROOST_WAKE_WAIT_SECONDS: z.coerce.number().min(1).max(86_400).default(900),
});

const ROOM_CHECK_MS = 200;
/** Counted for each wake in progress, whose memory is not taken yet. */
const WAKE_MEGABYTES = 64;

/** The sandboxes of this worker: one per active conversation, woken on demand and put to sleep when idle. */
@Extends(workerLoads)
export class AgentPool implements Room, WorkerLoad {
  private readonly agents = new Map<string, AwakeAgent>();
  private readonly limits: z.infer<typeof PoolSettings>;
  private readonly admission: Admission;

  constructor(
    private readonly host: HermesHost,
    private readonly sandboxes: LeasedSandboxes,
    private readonly presence: WorkerPresence,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.limits = settings.read(PoolSettings);
    this.admission = new Admission(this, {
      atOnce: availableParallelism() * 2,
      maxWaitMs: this.limits.ROOST_WAKE_WAIT_SECONDS * 1000,
      recheckMs: ROOM_CHECK_MS,
    });
  }

  /** The conversation's agent, ready for a turn. Set its `idleSince` afterwards. */
  async take(
    bot: HeldBot,
    conversationId: string,
    plan: SettledPlan,
    signal: AbortSignal,
  ): Promise<AwakeAgent> {
    const awake = this.agents.get(conversationId);
    if (awake?.caller.bot === bot && awake.hermes.alive && awake.suits(plan)) {
      awake.idleSince = undefined;
      return awake;
    }
    if (awake) await this.close(awake);
    return this.admission.enter(bot.workspaceId, signal, () => this.wake(bot, conversationId, plan));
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
      if (this.presence.draining) return true;
      const idleSeconds = (performance.now() - agent.idleSince) / 1000;
      if (idleSeconds < this.limits.ROOST_IDLE_SECONDS) return false;
      return idleSeconds >= this.limits.ROOST_BACKGROUND_SECONDS || !agent.hermes.hasBackgroundWork();
    });
    await Promise.all(sleepy.map((agent) => this.close(agent)));
  }

  /** Puts the longest-idle agents to sleep until another fits. One alone always does. */
  async makeRoom(starting: number): Promise<boolean> {
    while (this.agents.size + starting > 0 && this.isFull(starting)) {
      const idle = this.list().filter((agent) => agent.idleSince !== undefined);
      idle.sort((a, b) => (a.idleSince ?? 0) - (b.idleSince ?? 0));
      const evicted = idle.find((agent) => !agent.hermes.hasBackgroundWork()) ?? idle[0];
      if (!evicted) return false;
      await this.close(evicted);
    }
    return true;
  }

  workingFor(workspaceId: string): number {
    return this.list().filter(
      ({ caller, idleSince }) => idleSince === undefined && caller.bot.workspaceId === workspaceId,
    ).length;
  }

  load(): ReturnType<WorkerLoad['load']> {
    const { waiting } = this.admission;
    return {
      waitingRuns: waiting,
      isFull: this.isFull(waiting),
      freeMegabytes: Math.round(availableMemory() / 2 ** 20),
    };
  }

  /** Runs wait for room, and not just for their turn to start. */
  get isOverflowing(): boolean {
    return this.admission.waiting > 0 && this.isFull(0);
  }

  /** The signals that were passed to `take`, of those that are still in line. */
  inLine(): Set<AbortSignal> {
    return this.admission.signals();
  }

  private forget(agent: AwakeAgent): void {
    if (this.agents.get(agent.caller.conversationId) === agent)
      this.agents.delete(agent.caller.conversationId);
  }

  private isFull(starting: number): boolean {
    const { ROOST_MAX_AWAKE, ROOST_RESERVED_MEGABYTES } = this.limits;
    const needed = (ROOST_RESERVED_MEGABYTES + starting * WAKE_MEGABYTES) * 2 ** 20;
    return this.agents.size + starting >= ROOST_MAX_AWAKE || availableMemory() < needed;
  }

  private async wake(bot: HeldBot, conversationId: string, plan: SettledPlan): Promise<AwakeAgent> {
    const began = performance.now();
    const mark = await readHistoryMark(this.host.home(bot.botId), conversationId);
    const { started: hermes, caller } = await this.sandboxes.launch(bot, conversationId, {
      start: (request) => this.host.wake({ ...request, sessionId: mark?.sessionId, settings: plan.settings }),
      stop: (started) => void started.close(),
    });
    const agent = new AwakeAgent(hermes, caller, plan, hermes.resumed ? (mark?.seq ?? 0) : 0);
    this.agents.set(conversationId, agent);
    void hermes.exited.then(() => this.forget(agent));
    const ms = Math.round(performance.now() - began);
    metrics.wakes.observe({ started_by: hermes.startedBy }, ms / 1000);
    this.log.info('a bot woke', { botId: bot.botId, conversationId, startedBy: hermes.startedBy, ms });
    return agent;
  }
}

@Extends(sweeps)
@Extends(metricCollectors)
export class IdleSweep implements Sweep, MetricCollector {
  readonly everyMs = 1000;

  constructor(private readonly pool: AgentPool) {}

  sweep(): Promise<void> {
    return this.pool.closeIdle();
  }

  collect(): void {
    metrics.awake.set(this.pool.list().length);
  }
}
