import { setTimeout as delay } from 'node:timers/promises';
import { hash } from 'node:crypto';
import { v7 as newId } from 'uuid';
import { type Bot, type Prisma, TenantDb, type Tx } from '#db';
import type { CurrentRun } from '#helper';
import { type HeldBot, Leases } from '#leases';
import { Extends } from '#platform';
import {
  type AgentPlan,
  type AgentPlanner,
  agentPlanners,
  type ChatCommand,
  chatCommands,
  type TurnHook,
  turnHooks,
} from '#runs';
import { longestCallSeconds } from '../connection-info.ts';
import { ConnectionSignals, newCheck } from '../connection-signals.ts';
import { GrantService } from '../grant.service.ts';
import { BotConnections, type GrantedConnection } from './bot-connections.ts';

const TURN_WAIT_MS = 10_000;
/** Short, because a server that stays away would delay message after message. */
const RETRY_WAIT_MS = 3000;
const RELOAD_WAIT_MS = 90_000;
const RETRY_AFTER_MS = 30_000;
const POLL_MS = 150;

@Extends(agentPlanners)
export class ConnectionPlanner implements AgentPlanner {
  constructor(
    private readonly connections: BotConnections,
    private readonly leases: Leases,
  ) {}

  async plan(tx: Tx, { workspaceId, id: botId }: Bot, plan: AgentPlan): Promise<void> {
    const { load } = this.connections;
    const granted = this.leases.find(botId)?.peek(load) ?? (await load(tx, { workspaceId, botId }));
    for (const { connection, tools } of granted.values()) {
      if (tools.size === 0) continue;
      plan.settings.mcpServers.push({
        name: connection.alias,
        timeoutSeconds: Math.ceil(longestCallSeconds(connection.options)),
      });
      plan.restartOn.push(hash('sha256', [...tools.values()].map((tool) => tool.fingerprint).join()));
    }
  }
}

/** Waits a while for servers that have no saved tools yet, and reports each one that the run has to do without. */
@Extends(turnHooks)
export class MissingServers implements TurnHook {
  constructor(
    private readonly db: TenantDb,
    private readonly connections: BotConnections,
    private readonly signals: ConnectionSignals,
  ) {}

  async beforeTurn(bot: HeldBot, run: CurrentRun): Promise<string[]> {
    const granted = [...(await this.connections.of(bot)).values()];
    if (granted.every((each) => each.connection.status === 'connected' && !each.refusal)) return [];
    await this.retryFailed(bot, run, granted);
    const unlisted = granted.filter((each) => !each.isListed && each.connection.status === 'connecting');
    await untilChecked(
      bot,
      run,
      unlisted.map(({ connection }) => connection.id),
      TURN_WAIT_MS,
    );

    const notes = (await this.connections.of(bot))
      .values()
      .flatMap((each) => absenceOf(each) ?? [])
      .toArray();
    for (const text of notes) run.show({ id: newId(), type: 'notice', text });
    return notes;
  }

  private async retryFailed(bot: HeldBot, run: CurrentRun, granted: GrantedConnection[]): Promise<void> {
    const ids = granted
      .filter(({ connection }) => connection.status === 'failed')
      .map(({ connection }) => connection.id);
    if (ids.length === 0) return;
    const where: Prisma.ConnectionWhereInput = {
      id: { in: ids },
      checkState: 'done',
      checkedAt: { lt: new Date(Date.now() - RETRY_AFTER_MS) },
    };
    const rows = await this.db.run(bot.workspaceId, (tx) =>
      tx.connection.updateManyAndReturn({ where, data: newCheck() }),
    );
    for (const row of rows) this.signals.queueCheck(row);
    await untilChecked(
      bot,
      run,
      rows.map(({ id }) => id),
      RETRY_WAIT_MS,
    );
  }
}

/** In Roost's words alone: these notes come before the owner's message, where a server's text has no place. */
function absenceOf({
  connection: { name, status },
  isListed,
  refusal,
}: GrantedConnection): string[] | undefined {
  if (refusal) return [`The connection ${name} is not available. ${refusal.message}`];
  if (status === 'needs_sign_in') return [`The connection ${name} needs its owner to sign in.`];
  if (status === 'failed') {
    return [
      isListed
        ? `The connection ${name} failed when it was last tried, so its tools may not work.`
        : `The connection ${name} has failed, so its tools are missing. Its page says why.`,
    ];
  }
  return isListed ? undefined : [`The connection ${name} is still connecting, so its tools are missing.`];
}

@Extends(chatCommands)
export class ReloadCommand implements ChatCommand {
  readonly name = 'reload-mcp';

  constructor(
    private readonly grants: GrantService,
    private readonly connections: BotConnections,
  ) {}

  async run(bot: HeldBot, run: CurrentRun): Promise<string> {
    const rows = await this.grants.reload(bot.workspaceId, bot.botId);
    if (rows.length === 0) return 'This bot has no connections to reload.';
    await untilChecked(
      bot,
      run,
      rows.map(({ id }) => id),
      RELOAD_WAIT_MS,
    );
    const lines = [...(await this.connections.of(bot)).values()].map((each) => {
      const count = `${each.connection.alias}: ${each.tools.size} ${each.tools.size === 1 ? 'tool' : 'tools'}`;
      return `- ${absenceOf(each)?.[0] ?? count}`;
    });
    return ['Reloaded.', ...lines].join('\n');
  }
}

/** Each look is fenced, which also brings the policy cache up to date. */
async function untilChecked(
  bot: HeldBot,
  { signal }: CurrentRun,
  ids: string[],
  waitMs: number,
): Promise<void> {
  if (ids.length === 0) return;
  const deadline = performance.now() + waitMs;
  const where = { id: { in: ids }, checkState: { not: 'done' } };
  while ((await bot.fenced((tx) => tx.connection.count({ where }))) > 0 && performance.now() < deadline) {
    await delay(POLL_MS, undefined, { signal });
  }
  await bot.fenced(() => Promise.resolve());
}
