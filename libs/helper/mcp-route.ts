import type { IncomingMessage, ServerResponse } from 'node:http';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { invalid, notFound, type RoostError } from '#errors';
import { defuse } from '#hermes';
import { metrics } from '#metrics';
import { Extends, extensionPoint, Extensions, Log } from '#platform';
import type { Caller } from './caller.ts';
import { explainToBot, type HelperRoute, helperRoutes } from './helper.ts';
import { readJson, sendJson } from './json.ts';

/** One server as the agent sees it. Hermes names its tools `mcp__<endpoint>__<tool>`. */
export interface McpEndpoint {
  listTools(caller: Caller): Promise<Tool[]>;
  /** A thrown RoostError reaches the agent as an error result. `signal` aborts if the agent hangs up. */
  callTool(
    caller: Caller,
    name: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<CallToolResult>;
}

export interface McpEndpointSource {
  /** Asked on every request, so that a removal binds at once. */
  find(caller: Caller, name: string): Promise<McpEndpoint | undefined>;
  /** Hears of each call to an endpoint that no source has. */
  onMissing?(caller: Caller, name: string, tool: string, input: object): void;
}

export const mcpEndpointSources = extensionPoint<McpEndpointSource>();

export function textResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

export function errorResult(error: RoostError): CallToolResult {
  return { ...textResult(`${error.message} ${error.fix}`), isError: true };
}

function counted(result: CallToolResult): CallToolResult {
  metrics.toolCalls.inc({ outcome: result.isError ? 'error' : 'ok' });
  return result;
}

function existing(endpoint: McpEndpoint | undefined): McpEndpoint {
  if (!endpoint) throw notFound('connection');
  return endpoint;
}

interface RpcRequest {
  id?: string | number;
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown; protocolVersion?: unknown };
}

const MAX_CALL_MEGABYTES = 32;
const PROTOCOL_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26'];

/**
 * Stateless Streamable HTTP with JSON replies, which is all that Hermes needs. The SDK's server
 * would take several times as long as the rest of a call.
 */
@Extends(helperRoutes)
export class McpRoute implements HelperRoute {
  readonly prefix = '/mcp/';
  private readonly hangUps = new WeakMap<object, AbortSignal>();

  constructor(
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  async handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'POST') return void response.writeHead(405, { allow: 'POST' }).end();
    const message = ((await readJson(request, MAX_CALL_MEGABYTES)) ?? {}) as RpcRequest;
    if (message.id === undefined) return void response.writeHead(202).end();

    const result = await this.answer(caller, request, message);
    const outcome = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
    // Descriptions and results come from outside, and must not pass for the owner's words.
    const reply = defuse(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...outcome }));
    response.sendDate = false;
    // Replies that leave together wake their reader once, and waking it is most of a write's cost.
    setImmediate(sendJson, response, 200, reply);
  }

  private async answer(
    caller: Caller,
    request: IncomingMessage,
    { method, params }: RpcRequest,
  ): Promise<object | undefined> {
    switch (method) {
      case 'tools/call':
        return this.call(caller, request, params).then(counted, (error: unknown) =>
          counted(errorResult(explainToBot(error, caller, this.log))),
        );
      case 'tools/list':
        return { tools: await existing(await this.find(caller, request)).listTools(caller) };
      case 'initialize':
        return {
          protocolVersion:
            PROTOCOL_VERSIONS.find((known) => known === params?.protocolVersion) ?? PROTOCOL_VERSIONS[0],
          capabilities: { tools: {} },
          serverInfo: { name: 'roost', version: '1' },
        };
      case 'ping':
        return {};
      default:
        return undefined;
    }
  }

  private async call(
    caller: Caller,
    request: IncomingMessage,
    params: RpcRequest['params'],
  ): Promise<CallToolResult> {
    const input = params?.arguments ?? {};
    if (typeof params?.name !== 'string' || typeof input !== 'object' || Array.isArray(input)) {
      throw invalid('invalid_call', 'A call needs a name and an object of arguments.', 'Send both.');
    }
    const endpoint = await this.find(caller, request);
    if (!endpoint) {
      for (const source of this.extensions.of(mcpEndpointSources))
        source.onMissing?.(caller, this.nameIn(request), params.name, input);
    }
    return existing(endpoint).callTool(
      caller,
      params.name,
      input as Record<string, unknown>,
      this.hangUpOf(request),
    );
  }

  private nameIn(request: IncomingMessage): string {
    return request.url?.slice(this.prefix.length) ?? '';
  }

  private async find(caller: Caller, request: IncomingMessage): Promise<McpEndpoint | undefined> {
    const name = this.nameIn(request);
    for (const source of this.extensions.of(mcpEndpointSources)) {
      const endpoint = await source.find(caller, name);
      if (endpoint) return endpoint;
    }
    return undefined;
  }

  /** HTTP/1.1 abandons a request only by closing its connection, so one signal serves all of a connection's calls. */
  private hangUpOf({ socket }: IncomingMessage): AbortSignal {
    let signal = this.hangUps.get(socket);
    if (!signal) {
      const hungUp = new AbortController();
      socket.once('close', () => hungUp.abort());
      signal = hungUp.signal;
      this.hangUps.set(socket, signal);
    }
    return signal;
  }
}
