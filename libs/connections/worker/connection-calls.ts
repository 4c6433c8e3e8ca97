import { Injectable } from '@nestjs/common';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { DirectCall, DirectResult } from '#contracts/connections';
import { forbidden, notFound, RoostError } from '#errors';
import { type Caller, type RoostTool, roostTools } from '#helper';
import { type BotCallHandler, botCallHandlers, type HeldBot } from '#leases';
import { type CallOptions, type McpTool, ResultShelf } from '#mcp-client';
import { Extends } from '#platform';
import { directCall } from '../direct-call.ts';
import { BotConnections, type GrantedConnection } from './bot-connections.ts';
import { connectionChanged, ConnectionPool } from './connection-pool.ts';

export interface SingleCall {
  connectionId: string;
  /** The server's own name for it. */
  tool: string;
  input: Record<string, unknown>;
  /** If given, the call is refused with `connection_changed` unless they still hold. */
  revision?: number;
  fingerprint?: string;
  signal?: AbortSignal;
}

/** Calls a bot's tools, past any gate's `around`. The grant, the filter and hidden tools still bind. */
@Injectable()
export class ConnectionCalls {
  readonly shelf = new ResultShelf('mcp__roost__read_result');

  constructor(
    private readonly connections: BotConnections,
    private readonly pool: ConnectionPool,
  ) {}

  /** One call outside any sandbox. Only a `ConnectionError` whose `outcome` is `unknown` can have run. */
  async callOnce(bot: HeldBot, call: SingleCall): Promise<CallToolResult> {
    const all = await this.connections.of(bot);
    const granted = all.values().find(({ connection }) => connection.id === call.connectionId);
    if (!granted) throw notFound('connection');
    if (granted.refusal) throw forbidden(granted.refusal.code, granted.refusal.message, granted.refusal.fix);
    const tool = granted.tools.values().find(({ name }) => name === call.tool);
    if (!tool) throw noSuchTool(granted, call.tool);
    const { revision = granted.connection.revision, fingerprint = tool.fingerprint } = call;
    if (revision !== granted.connection.revision || fingerprint !== tool.fingerprint)
      throw connectionChanged(granted.connection.name);
    return this.send(bot, granted, tool, call.input, { signal: call.signal });
  }

  /** Looks at the grant again, since a gate may have held the call for a while. */
  async send(
    bot: HeldBot,
    granted: GrantedConnection,
    tool: McpTool,
    input: Record<string, unknown>,
    options: CallOptions,
  ): Promise<CallToolResult> {
    const { fingerprint } = tool;
    const current = (await this.connections.of(bot)).get(granted.connection.alias);
    if (current?.key !== granted.key || current.tools.get(tool.localName)?.fingerprint !== fingerprint) {
      throw connectionChanged(granted.connection.name);
    }
    return this.pool.call(bot, current, tool, input, {
      ...options,
      fingerprint,
      keep: this.shelf.keeperFor(bot.botId),
    });
  }
}

function noSuchTool({ connection, isListed }: GrantedConnection, name: string): RoostError {
  return new RoostError({
    kind: 'not_found',
    code: 'not_found',
    message: isListed
      ? `${connection.name} has no tool named ${name}, or it is filtered out, blocked or held for review.`
      : `${connection.name} has not connected yet, so its tools are unknown.`,
    fix: 'Test the connection to see its tools.',
  });
}

type NamedCall = DirectCall & { connectionId: string };

@Extends(botCallHandlers)
export class DirectCallHandler implements BotCallHandler<NamedCall, DirectResult> {
  readonly call = directCall;

  constructor(private readonly calls: ConnectionCalls) {}

  handle(bot: HeldBot, { input = {}, ...call }: NamedCall): Promise<DirectResult> {
    return this.calls.callOnce(bot, { ...call, input, signal: bot.signal });
  }
}

const ReadOn = z.object({ id: z.string().max(100), offset: z.number().int().min(0) });

@Extends(roostTools)
export class ReadResultTool implements RoostTool<z.infer<typeof ReadOn>> {
  readonly name = 'read_result';
  readonly description = 'Read on in a tool result that was cut, with the id and offset that it gave.';
  readonly input = ReadOn;

  constructor(private readonly calls: ConnectionCalls) {}

  call({ bot }: Caller, { id, offset }: z.infer<typeof ReadOn>): Promise<string> {
    return Promise.resolve(this.calls.shelf.read(bot.botId, id, offset));
  }
}
