import { setMaxListeners } from 'node:events';
import type { OnModuleInit } from '@nestjs/common';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { Activity } from '#activity';
import { notFound } from '#errors';
import {
  type Caller,
  explainToBot,
  type McpEndpoint,
  type McpEndpointSource,
  mcpEndpointSources,
  textResult,
  ToolRow,
} from '#helper';
import { ConnectionError, type ElicitHandler } from '#mcp-client';
import { Extends, Extensions, Log } from '#platform';
import { type Elicitor, elicitors, type ToolCall, type ToolGate, toolGates } from '../hooks.ts';
import { BotConnections, type GrantedConnection } from './bot-connections.ts';
import { ConnectionCalls } from './connection-calls.ts';

/** Hermes cuts a server off after three error results in a row, so errors reach it as words. */
const ERROR_HEADING = 'The tool reported an error:';

/** Serves each of a bot's connections at /mcp/<alias>. A read touches no database here. */
@Extends(mcpEndpointSources)
export class ConnectionEndpoints implements McpEndpointSource, OnModuleInit {
  private readonly endpoints = new WeakMap<GrantedConnection, McpEndpoint>();
  private readonly joined = new WeakMap<AbortSignal, { run: AbortSignal; either: AbortSignal }>();
  private gates: ToolGate[] = [];
  private elicitor: Elicitor | undefined;

  constructor(
    private readonly connections: BotConnections,
    private readonly calls: ConnectionCalls,
    private readonly activity: Activity,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.gates = this.extensions.of(toolGates).filter((gate) => gate.around !== undefined);
    [this.elicitor] = this.extensions.of(elicitors);
  }

  async find(caller: Caller, alias: string): Promise<McpEndpoint | undefined> {
    const granted = (await this.connections.of(caller.bot)).get(alias);
    if (!granted || granted.refusal) return undefined;
    let endpoint = this.endpoints.get(granted);
    if (!endpoint) {
      endpoint = {
        listTools: () => Promise.resolve(listed(granted)),
        callTool: (by, name, input, signal) => this.call(by, granted, name, input, signal),
      };
      this.endpoints.set(granted, endpoint);
    }
    return endpoint;
  }

  onMissing(caller: Caller, alias: string, tool: string, input: object): void {
    this.noteRefusal(caller, `${alias}: ${tool}`, input);
  }

  private noteRefusal(
    { bot, conversationId, latestRun }: Caller,
    name: string,
    detail: object,
    userId?: string,
  ): void {
    const where = { workspaceId: bot.workspaceId, botId: bot.botId, conversationId, runId: latestRun?.id };
    this.activity.note({ ...where, userId, kind: 'tool', name, outcome: 'refused', detail });
  }

  private async call(
    caller: Caller,
    granted: GrantedConnection,
    localName: string,
    input: Record<string, unknown>,
    hangUp: AbortSignal,
  ): Promise<CallToolResult> {
    const { connection } = granted;
    const tool = granted.tools.get(localName);
    if (!tool) {
      this.noteRefusal(caller, `${connection.name}: ${localName}`, input, connection.ownerId);
      throw notFound('tool');
    }
    const row = new ToolRow(caller.run, {
      name: tool.name,
      input,
      connection: { id: connection.id, name: connection.name },
    });
    const call = { caller, connection, tool, input, row, signal: this.signalFor(caller, hangUp) };
    try {
      const result = await this.pass(0, call, granted);
      if (row.state === 'running') row.finish(result);
      return result.isError
        ? { content: [{ type: 'text', text: ERROR_HEADING }, ...result.content] }
        : result;
    } catch (error) {
      return this.fail(call, error);
    }
  }

  private pass(index: number, call: ToolCall, granted: GrantedConnection): Promise<CallToolResult> {
    const gate = this.gates[index];
    if (gate?.around) return gate.around(call, () => this.pass(index + 1, call, granted));
    if (call.row.state === 'waiting') call.row.update('running');
    const { elicitor } = this;
    const onElicit: ElicitHandler | undefined =
      elicitor && ((request, signal) => elicitor.ask(call, request, signal));
    return this.calls.send(call.caller.bot, granted, call.tool, call.input, {
      signal: call.signal,
      onElicit,
      onProgress: (progress) => call.row.report(progress),
    });
  }

  private fail({ caller, tool, row, signal }: ToolCall, thrown: unknown): CallToolResult {
    const { code, message, fix } = explainToBot(thrown, caller, this.log);
    const mayHaveRun = thrown instanceof ConnectionError && thrown.outcome === 'unknown' && !tool.readOnly;
    const advice = code === 'sign_in_required' ? 'Its owner has to sign in again, in Roost.' : fix;
    const text = mayHaveRun
      ? `${message} It may have taken effect: check before calling it again.`
      : `${message} ${advice}`;
    if (row.state === 'running' || row.state === 'waiting')
      row.update(mayHaveRun ? 'unknown' : signal.aborted ? 'cancelled' : 'failed', text, code);
    return textResult(`${ERROR_HEADING} ${text}`);
  }

  /** Joining signals is slow, so it is done once for each socket and run. */
  private signalFor({ run }: Caller, hangUp: AbortSignal): AbortSignal {
    if (!run) return hangUp;
    let joined = this.joined.get(hangUp);
    if (joined?.run !== run.signal) {
      // Background work may outlast a run that simply finishes.
      const stopped = new AbortController();
      const stop = (): void => (run.wasStopped ? stopped.abort() : undefined);
      run.signal.addEventListener('abort', stop);
      stop();
      joined = { run: run.signal, either: AbortSignal.any([hangUp, stopped.signal]) };
      setMaxListeners(0, joined.either);
      this.joined.set(hangUp, joined);
    }
    return joined.either;
  }
}

function listed({ tools }: GrantedConnection): Tool[] {
  return [...tools.values()].map(({ localName, description, inputSchema, annotations }) => ({
    name: localName,
    description,
    inputSchema: inputSchema as Tool['inputSchema'],
    annotations: { readOnlyHint: annotations.readOnlyHint === true },
  }));
}
