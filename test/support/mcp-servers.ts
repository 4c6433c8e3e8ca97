// MCP servers for tests. Each listens on 127.0.0.1 only.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { createTestCa, type KeyPair } from './certificates.ts';

export interface ListenOptions {
  /** With `ca`, clients must show a certificate that it signed. */
  tls?: KeyPair & { ca?: string };
  /** Requests without this bearer token get 401. */
  token?: string;
}

export interface Listener {
  origin: string;
  port: number;
  sockets: Set<Socket>;
  /** Drops every connection. */
  close(): Promise<void>;
  /** Listens on the same port again after `close`. */
  reopen(): Promise<void>;
}

export async function listen(
  handle: (request: IncomingMessage, response: ServerResponse) => unknown,
  { tls, token }: ListenOptions = {},
): Promise<Listener> {
  const server = tls
    ? https.createServer({ ...tls, requestCert: tls.ca !== undefined })
    : http.createServer();
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (token && request.headers.authorization !== `Bearer ${token}`) {
      response.writeHead(401, { 'www-authenticate': 'Bearer' }).end('Wrong or missing token');
      return;
    }
    Promise.resolve(handle(request, response)).catch(() => response.destroy());
  });
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    origin: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    port,
    sockets,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
    async reopen() {
      await once(server.listen(port, '127.0.0.1'), 'listening');
    },
  };
}

export interface ToolContext {
  request: IncomingMessage;
  progress(progress: number): void;
}

export interface TestTool {
  name: string;
  description?: string;
  inputSchema?: unknown;
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean };
  /** Returns text or a whole result. Default: the arguments as JSON. */
  run?(args: any, context: ToolContext): unknown;
}

export interface TestServerOptions extends ListenOptions {
  /** Default: one read-only tool, `echo`, that returns its `message`. */
  tools?: TestTool[];
  pageSize?: number;
  /** Sees every request first, with its parsed body. Returning something truthy means that it has been dealt with. */
  intercept?(request: IncomingMessage, response: ServerResponse, message: any): unknown;
}

export interface TestServer extends Listener {
  url: string;
  /** The tool calls that ran. */
  calls: { name: string; arguments: any }[];
  /** Every request that got past the token check. */
  requests: { method: string; headers: IncomingMessage['headers']; message: any }[];
  /** Clear it to imitate a restart. */
  sessions: Set<string>;
  /** The clients' open notification streams. */
  streams: Set<ServerResponse>;
  /** Replaces the tools, and tells the clients. */
  setTools(tools: TestTool[]): void;
}

export const echoTool: TestTool = {
  name: 'echo',
  description: 'Repeats a message.',
  inputSchema: { type: 'object', properties: { message: { type: 'string' } } },
  annotations: { readOnlyHint: true },
  run: ({ message }) => String(message),
};

export function replyJson(response: ServerResponse, message: object, status = 200): ServerResponse {
  return response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ jsonrpc: '2.0', ...message }));
}

export function writeEvent(response: ServerResponse, message: object): ServerResponse {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
  return response;
}

/** A stateful Streamable HTTP server, written without the SDK so that a test can make it misbehave. */
export async function startMcpServer(options: TestServerOptions = {}): Promise<TestServer> {
  let tools = options.tools ?? [echoTool];
  const state: Pick<TestServer, 'calls' | 'requests' | 'sessions' | 'streams'> = {
    calls: [],
    requests: [],
    sessions: new Set(),
    streams: new Set(),
  };

  async function answer({ method, params }: any, request: IncomingMessage, response: ServerResponse) {
    if (method === 'ping') return { result: {} };
    if (method === 'tools/list') {
      const start = Number(params?.cursor ?? 0);
      const end = start + (options.pageSize ?? tools.length);
      const page = tools.slice(start, end).map((tool) => ({ inputSchema: { type: 'object' }, ...tool }));
      return { result: { tools: page, nextCursor: end < tools.length ? String(end) : undefined } };
    }
    if (method !== 'tools/call') return { error: { code: -32601, message: 'Method not found' } };
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) return { error: { code: -32602, message: `Unknown tool: ${params.name}` } };
    state.calls.push({ name: params.name, arguments: params.arguments });
    const progressToken = params._meta?.progressToken;
    const progress = (value: number) =>
      void writeEvent(response, {
        method: 'notifications/progress',
        params: { progressToken, progress: value },
      });
    const output = tool.run
      ? await tool.run(params.arguments ?? {}, { request, progress })
      : JSON.stringify(params.arguments);
    return { result: typeof output === 'string' ? { content: [{ type: 'text', text: output }] } : output };
  }

  const listener = await listen(async (request, response) => {
    const body = await text(request);
    const message = body ? JSON.parse(body) : undefined;
    state.requests.push({ method: request.method!, headers: request.headers, message });
    if (await options.intercept?.(request, response, message)) return;
    if (message?.method === 'initialize') {
      const id = randomUUID();
      state.sessions.add(id);
      const serverInfo = { name: 'test-server', version: '1.0.0' };
      const result = {
        protocolVersion: message.params.protocolVersion,
        capabilities: { tools: { listChanged: true } },
        serverInfo,
      };
      return replyJson(response.setHeader('mcp-session-id', id), { id: message.id, result });
    }
    const session = request.headers['mcp-session-id'] as string | undefined;
    if (!session || !state.sessions.has(session)) {
      return replyJson(
        response,
        { id: null, error: { code: -32000, message: 'No such session' } },
        session ? 404 : 400,
      );
    }
    if (request.method === 'GET') {
      state.streams.add(response.on('close', () => state.streams.delete(response)));
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    }
    if (request.method === 'DELETE') state.sessions.delete(session);
    if (message?.method === undefined || message.id === undefined)
      return response.writeHead(message ? 202 : 200).end();
    const reply = { id: message.id, ...(await answer(message, request, response)) };
    return response.headersSent ? writeEvent(response, reply).end() : replyJson(response, reply);
  }, options);

  function setTools(next: TestTool[]) {
    tools = next;
    for (const stream of state.streams) writeEvent(stream, { method: 'notifications/tools/list_changed' });
  }
  return { ...listener, ...state, url: `${listener.origin}/mcp`, setTools };
}

export interface EverythingServer extends Listener {
  /** Streamable HTTP. */
  url: string;
  sseUrl: string;
  token: string;
  /** The PEM of the authority to trust. Undefined if the caller gave the certificate. */
  ca: string | undefined;
}

/** The official server-everything behind TLS and a bearer token. Its own HTTP entry point would bind every interface. */
export async function startEverything(options: ListenOptions = {}): Promise<EverythingServer> {
  const [{ createServer }, { StreamableHTTPServerTransport }, { SSEServerTransport }] = await Promise.all([
    // @ts-expect-error The package ships no types.
    import('@modelcontextprotocol/server-everything/dist/server/index.js'),
    import('@modelcontextprotocol/sdk/server/streamableHttp.js'),
    import('@modelcontextprotocol/sdk/server/sse.js'),
  ]);
  const authority = options.tls ? undefined : await createTestCa();
  const { token = `token-${randomUUID()}`, tls = await authority!.issue() } = options;
  const transports = new Map<string, any>();

  async function serve(id: string, transport: any) {
    const { server, cleanup } = createServer();
    transports.set(id, transport);
    transport.onclose = () => transports.delete(id) && cleanup(id);
    await server.connect(transport);
    return transport;
  }

  const listener = await listen(
    async (request, response) => {
      const { pathname, searchParams } = new URL(request.url!, 'https://127.0.0.1');
      if (pathname === '/sse' && request.method === 'GET') {
        const transport = new SSEServerTransport('/messages', response);
        return serve(transport.sessionId, transport);
      }
      const known =
        (request.headers['mcp-session-id'] as string | undefined) ?? searchParams.get('sessionId');
      if (known && !transports.has(known)) return response.writeHead(404).end('No such session');
      if (pathname === '/messages') return transports.get(known!).handlePostMessage(request, response);
      if (pathname !== '/mcp') return response.writeHead(pathname === '/sse' ? 405 : 404).end();
      if (known) return transports.get(known).handleRequest(request, response);
      const message = JSON.parse((await text(request)) || '{}');
      if (message.method !== 'initialize') return response.writeHead(400).end('No session');
      const id = randomUUID();
      const transport = await serve(id, new StreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
      return transport.handleRequest(request, response, message);
    },
    { tls, token },
  );

  async function close() {
    await Promise.all([...transports.values()].map((transport) => transport.close()));
    await listener.close();
  }
  return {
    ...listener,
    url: `${listener.origin}/mcp`,
    sseUrl: `${listener.origin}/sse`,
    token,
    ca: authority?.cert,
    close,
  };
}
