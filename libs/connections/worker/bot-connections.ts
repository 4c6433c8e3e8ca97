import { Injectable } from '@nestjs/common';
import type { ErrorBody } from '#contracts/common';
import type { Tx } from '#db';
import type { BotRef, HeldBot } from '#leases';
import type { McpTool } from '#mcp-client';
import { Extensions } from '#platform';
import { type ConnectionInfo, infoOf } from '../connection-info.ts';
import { connectionChecks, toolGates } from '../hooks.ts';
import { savedTools } from '../saved-tools.ts';
import { type SessionRequest, sessionRequest } from './connection-pool.ts';

export interface GrantedConnection extends SessionRequest {
  /** What the bot may list and call, by `localName`. */
  tools: Map<string, McpTool>;
  /** Its server has answered at least once. */
  isListed: boolean;
  /** Set if a `ConnectionCheck` withholds it. */
  refusal: ErrorBody | undefined;
}

/** By alias. */
export type GrantedConnections = ReadonlyMap<string, GrantedConnection>;

/** The connections that a bot can use now: switched on, granted, filtered and gated. */
@Injectable()
export class BotConnections {
  constructor(private readonly extensions: Extensions) {}

  /** From the policy cache. */
  of(bot: HeldBot): Promise<GrantedConnections> {
    return bot.cached(this.load);
  }

  readonly load = async (tx: Tx, { botId }: BotRef): Promise<GrantedConnections> => {
    const grants = await tx.connectionGrant.findMany({
      where: { botId, enabled: true, connection: { enabled: true } },
      include: { connection: true },
      orderBy: { alias: 'asc' },
    });
    const granted = new Map<string, GrantedConnection>();
    for (const { connection: row, workingFolder } of grants) {
      const connection = infoOf(row);
      const refusal = await this.refusalOf(tx, connection);
      const tools = refusal ? [] : await this.shown(tx, botId, connection, await savedTools(tx, row));
      granted.set(connection.alias, {
        ...sessionRequest(connection, workingFolder && connection.transport === 'stdio' ? botId : undefined),
        tools: new Map(tools.map((tool) => [tool.localName, tool])),
        isListed: row.toolsDigest !== null,
        refusal,
      });
    }
    return granted;
  };

  async refusalOf(tx: Tx, connection: ConnectionInfo): Promise<ErrorBody | undefined> {
    for (const check of this.extensions.of(connectionChecks)) {
      const refusal = await check.refusal(tx, connection);
      if (refusal) return refusal;
    }
    return undefined;
  }

  private async shown(
    tx: Tx,
    botId: string,
    connection: ConnectionInfo,
    all: readonly McpTool[],
  ): Promise<McpTool[]> {
    let tools = all.filter((tool) => tool.exposed);
    for (const gate of this.extensions.of(toolGates)) {
      const hidden = new Set(await gate.hides?.(tx, botId, connection, tools));
      tools = tools.filter(({ name }) => !hidden.has(name));
    }
    return tools;
  }
}
