import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { Activity, type NewEntry, redact } from '#activity';
import { ApprovalDesk, quoted } from '#approvals';
import type { ConnectionInfo } from '#connections';
import { type OpenWrite, storableText, SystemDb, TenantDb, type Tx } from '#db';
import type { CurrentRun } from '#helper';
import type { BotRef, HeldBot } from '#leases';
import { canonicalJson, ConnectionError, type McpTool } from '#mcp-client';
import { Notices } from '#notices';
import { Extends, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { type TurnHook, turnHooks } from '#runs';

export interface Call {
  bot: HeldBot;
  connection: ConnectionInfo;
  tool: McpTool;
  input: Record<string, unknown>;
  conversationId: string | null | undefined;
  runId: string | null | undefined;
}

const CLOSE_WAIT_MS = 10_000;

export type CallOutcome = 'succeeded' | 'failed' | 'unknown';

export function entryOf(
  { bot, connection, tool, input, conversationId, runId }: Call,
  outcome: string,
): NewEntry {
  return {
    workspaceId: bot.workspaceId,
    botId: bot.botId,
    userId: connection.ownerId,
    conversationId,
    runId,
    kind: 'tool',
    name: `${connection.name}: ${tool.name}`,
    outcome,
    detail: input,
  };
}

export function outcomeOfError({ tool }: Call, error: unknown): CallOutcome {
  return error instanceof ConnectionError && error.outcome === 'unknown' && !tool.readOnly
    ? 'unknown'
    : 'failed';
}

/** The same whatever the order of the arguments. */
function digestOf({ tool, input }: Call): string {
  return hash('sha256', canonicalJson([tool.name, input]));
}

/** Records each write before it is sent, so that a crash leaves "outcome unknown" and never a silent repeat. */
@Injectable()
export class WriteLedger {
  constructor(
    private readonly activity: Activity,
    private readonly notices: Notices,
    private readonly desk: ApprovalDesk,
    private readonly log: Log,
  ) {}

  /** The same write was sent before, and nobody knows whether it took effect. */
  async isInDoubt(tx: Tx, call: Call): Promise<boolean> {
    const found = await tx.$queryRaw<unknown[]>`
      SELECT 1 AS found FROM open_writes w WHERE connection_id = ${call.connection.id}::uuid AND digest = ${digestOf(call)}
        AND (unknown OR NOT EXISTS (SELECT FROM bot_leases WHERE bot_id = w.bot_id AND fence = w.fence AND expires_at > now()))`;
    return found.length > 0;
  }

  /** In a fenced transaction, which must commit before `send`. */
  async open(tx: Tx, call: Call, { approved }: { approved: boolean }): Promise<OpenWrite> {
    const { bot, connection, tool, input, conversationId, runId } = call;
    const same = { connectionId: connection.id, digest: digestOf(call) };
    if (approved) await tx.openWrite.deleteMany({ where: { ...same, unknown: true } });
    const { workspaceId, botId, fence } = bot;
    const detail = storableText(redact(input));
    // An approval reports its own interruption.
    return tx.openWrite.create({
      data: {
        ...same,
        workspaceId,
        botId,
        fence,
        conversationId,
        runId,
        tool: tool.name,
        detail,
        told: approved,
      },
    });
  }

  /** `approvalId` is closed together with the write. */
  async send(
    call: Call,
    write: OpenWrite,
    next: () => Promise<CallToolResult>,
    approvalId?: string,
  ): Promise<CallToolResult> {
    let outcome: CallOutcome = 'failed';
    try {
      const result = await next();
      if (!result.isError) outcome = 'succeeded';
      return result;
    } catch (error) {
      outcome = outcomeOfError(call, error);
      throw error;
    } finally {
      const closing = call.bot
        .fencedPatiently((tx) => this.close(tx, call, write, outcome, approvalId))
        .catch((error: unknown) =>
          this.log.warn("a write's outcome was not stored", { writeId: write.id, error }),
        );
      // The bot must get the result even so, and soon, or it would send the write again.
      await Promise.race([closing, delay(CLOSE_WAIT_MS, undefined, { ref: false })]);
    }
  }

  async markUnknown(tx: Tx, id: string, told?: true): Promise<void> {
    const [write] = await tx.openWrite.updateManyAndReturn({
      where: { id, unknown: false },
      data: { unknown: true, told },
    });
    if (!write) return;
    const { workspaceId, botId, conversationId, runId, tool, detail } = write;
    const { name, ownerId: userId } = await tx.connection.findUniqueOrThrow({
      where: { id: write.connectionId },
    });
    const about = { workspaceId, botId, userId };
    await this.activity.record(tx, {
      ...about,
      conversationId,
      runId,
      kind: 'tool',
      name: `${name}: ${tool}`,
      outcome: 'unknown',
      detail,
    });
    await this.notices.raise(tx, {
      ...about,
      kind: 'outcome_unknown',
      dedupeKey: `unknown:${write.connectionId}:${tool}`,
      title: `Outcome unknown: ${tool} on ${name}`,
      body: 'The call was sent, but no answer came. Check whether it took effect. Roost does not repeat it without your approval.',
      link: '/activity',
    });
  }

  private async close(
    tx: Tx,
    call: Call,
    { id }: OpenWrite,
    outcome: CallOutcome,
    approvalId?: string,
  ): Promise<void> {
    if (approvalId) await this.desk.close(tx, approvalId, outcome);
    if (outcome === 'unknown') return this.markUnknown(tx, id, true);
    await tx.openWrite.deleteMany({ where: { id } });
    await this.activity.record(tx, entryOf(call, outcome));
  }
}

/** Finds the writes that a dead worker had sent. */
@Extends(sweeps)
export class CutOffWriteSweep implements Sweep {
  readonly everyMs = 5000;
  readonly onlyIf = 'SELECT FROM open_writes WHERE NOT unknown';

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly ledger: WriteLedger,
  ) {}

  async sweep(): Promise<void> {
    const cutOff = await this.system.across(
      'cut-off writes',
      (tx) => tx.$queryRaw<{ id: string; workspaceId: string }[]>`
        SELECT id, workspace_id AS "workspaceId" FROM open_writes w WHERE NOT unknown
          AND NOT EXISTS (SELECT FROM bot_leases WHERE bot_id = w.bot_id AND fence = w.fence AND expires_at > now())
        LIMIT 200`,
    );
    for (const { id, workspaceId } of cutOff)
      await this.db.run(workspaceId, (tx) => this.ledger.markUnknown(tx, id));
  }
}

const loadUntold = (tx: Tx, { botId }: BotRef): Promise<OpenWrite[]> =>
  tx.openWrite.findMany({ where: { botId, told: false } });

/** Hermes's own history may not even hold such a call. */
@Extends(turnHooks)
export class CutOffWriteNotes implements TurnHook {
  readonly tellsOnce = true;

  async beforeTurn(bot: HeldBot, { info }: CurrentRun): Promise<string[]> {
    const ids = (await bot.cached(loadUntold))
      .filter(({ fence, conversationId }) => fence < bot.fence && conversationId === info.conversationId)
      .map(({ id }) => id);
    if (ids.length === 0) return [];
    const writes = await bot.fenced((tx) =>
      tx.openWrite.updateManyAndReturn({ where: { id: { in: ids }, told: false }, data: { told: true } }),
    );
    return writes.map(
      ({ tool, detail }) =>
        `Your call of ${quoted(tool)} with ${quoted(detail)} was cut off: outcome unknown. Check before you repeat it.`,
    );
  }
}
