import type { Client, JSONRPCMessage, ServerCapabilities } from '@modelcontextprotocol/client';
import { messageOf } from '#errors';
import { asConnectionError, closed, ConnectionError, pastLimit } from '../connection-error.ts';
import type { JsonObject } from '../json.ts';
import { LIMITS } from '../limits.ts';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';
import type { ServerEntry } from '../server-entry.ts';
import { pause, RETRY_DELAYS, retryDelay, STABLE_MS, unlessAborted } from '../timing.ts';
import { InProcessWire } from '../transport/in-process.ts';
import { SseWire } from '../transport/sse.ts';
import { StdioWire } from '../transport/stdio.ts';
import { StreamableHttpWire } from '../transport/streamable-http.ts';
import type { Message, RequestId, Wire, WireContext } from '../transport/wire.ts';
import { SdkChannel, subscribe } from './handshake.ts';
import { answerUntilComplete, capabilitiesOf, elicit, type QuestionOptions } from './questions.ts';
import { type Answer, type RequestOptions, Requests } from './requests.ts';

export interface SessionOptions extends QuestionOptions {
  entry: ServerEntry;
  ports: Ports;
  redactor: Redactor;
  /** Without it, the session does not listen for changes. */
  onToolsChanged?: () => void;
  /** The session can take no new requests. Not called for `close`. */
  onEnded?: (session: Session, error: ConnectionError) => void;
}

export interface ServerInfo {
  name: string | undefined;
  version: string | undefined;
  protocolVersion: string;
  instructions: string | undefined;
}

export type Era = 'legacy' | 'auto';

const CLIENT_INFO = { name: 'roost', title: 'Roost', version: '0.1.0' };

/** One handshake with a server, and the requests made under it. It is never reopened. */
export class Session {
  server!: ServerInfo;
  capabilities: ServerCapabilities = {};
  /** Counts messages from the server, any of which proves that it is alive. */
  heard = 0;
  /** The server answered the handshake with a JSON-RPC error. */
  refusedHandshake = false;
  /** Resolves when the process, sockets and timers are gone. */
  readonly released: Promise<void>;

  private readonly wire: Wire;
  private readonly requests: Requests;
  private readonly ending = new AbortController();
  private readonly release: (done: Promise<void>) => void;
  private channel: SdkChannel | undefined;
  /** What every request of the stateless protocol carries. */
  private envelope: JsonObject | undefined;
  private readonly questionOrigins = new Map<RequestId, RequestId>();
  private questions = { second: 0, count: 0 };
  private retired = false;
  private waitingForInput = 0;

  constructor(private readonly options: SessionOptions) {
    ({ promise: this.released, resolve: this.release } = Promise.withResolvers<void>());
    this.wire = makeWire(options.entry, {
      ports: options.ports,
      redactor: options.redactor,
      onMessage: (message, during) => this.receive(message, during),
      onLost: (error) => this.end(error, true),
      onStale: (error) => options.onEnded?.(this, error),
      onGap: () => this.capabilities.tools?.listChanged && options.onToolsChanged?.(),
    });
    this.requests = new Requests({
      send: (message, flight) => this.wire.send(message, flight),
      cancel: (id) => void this.cancel(id).catch(() => {}),
      explain: (error) => this.explain(error),
      onDrained: () => this.closeIfDrained(),
    });
  }

  get stateless(): boolean {
    return this.envelope !== undefined;
  }

  noise(): string[] {
    return this.wire.noise?.() ?? [];
  }

  /** The caller limits the time, by closing the session. */
  async open(era: Era, timeoutMs: number): Promise<void> {
    try {
      await unlessAborted(this.handshake(era, timeoutMs), this.ending.signal);
    } catch (error) {
      throw this.ending.signal.aborted
        ? this.ending.signal.reason
        : (this.channel?.failure ?? this.explain(error));
    }
  }

  request(method: string, params: JsonObject, options: RequestOptions): Promise<Answer> {
    if (this.ending.signal.aborted) {
      return Promise.reject(
        (this.ending.signal.reason as ConnectionError).with({ outcome: 'not_run', endsSession: true }),
      );
    }
    const answer = this.requests.send(method, params, this.envelope, options);
    return this.envelope ? this.complete(answer, method, params, options) : answer;
  }

  /** Closes once the running requests have finished. */
  retire(): void {
    this.retired = true;
    this.closeIfDrained();
  }

  close(reason: ConnectionError = closed()): Promise<void> {
    this.end(reason, false);
    return this.released;
  }

  private async handshake(era: Era, timeoutMs: number): Promise<void> {
    const { entry, onToolsChanged } = this.options;
    // A process starts up while the SDK loads.
    const [sdk] = await Promise.all([import('@modelcontextprotocol/client'), this.wire.start()]);
    this.ending.signal.throwIfAborted();
    const capabilities = capabilitiesOf(this.options);
    const client = new sdk.Client(CLIENT_INFO, { capabilities, versionNegotiation: { mode: era } });
    this.serveQuestions(client);
    this.channel = new SdkChannel(this.wire, entry.transport === 'http', Math.min(timeoutMs / 2, 15_000));
    try {
      await client.connect(this.channel, { timeout: timeoutMs });
    } catch (error) {
      this.refusedHandshake = error instanceof sdk.ProtocolError;
      throw new ConnectionError({
        code: 'handshake_failed',
        message: `The MCP handshake failed: ${this.options.redactor.excerpt(messageOf(error))}`,
        fix: 'Check that this is an MCP server and that it is up to date, and look at its own log.',
        stage: 'handshake',
      });
    }
    const protocolVersion = client.getNegotiatedProtocolVersion()!;
    const { name, version } = client.getServerVersion() ?? {};
    this.server = { name, version, protocolVersion, instructions: client.getInstructions() };
    this.capabilities = client.getServerCapabilities() ?? {};
    if (client.getProtocolEra() === 'modern') {
      this.envelope = {
        [sdk.PROTOCOL_VERSION_META_KEY]: protocolVersion,
        [sdk.CLIENT_INFO_META_KEY]: CLIENT_INFO,
        [sdk.CLIENT_CAPABILITIES_META_KEY]: capabilities,
      };
    }
    if (!onToolsChanged) return;
    if (!this.envelope) this.wire.watch?.();
    else if (this.capabilities.tools?.listChanged) await subscribe(client, onToolsChanged, this.backOff());
  }

  private backOff(): () => Promise<boolean> {
    let failures = 0;
    let since = Date.now();
    return () => {
      if (Date.now() - since > STABLE_MS) failures = 0;
      const delay = retryDelay(failures++, RETRY_DELAYS);
      since = Date.now() + delay;
      return pause(delay, this.ending.signal);
    };
  }

  private serveQuestions(client: Client): void {
    const { elicitation, onSample } = this.options;
    if (onSample)
      client.setRequestHandler('sampling/createMessage', ({ params }, { mcpReq }) =>
        onSample(params, mcpReq.signal),
      );
    if (!elicitation) return;
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => {
      const call = this.requests.askedDuring(this.questionOrigins.get(mcpReq.id));
      if (!call) return { action: 'decline' };
      call.ended ??= new AbortController();
      return elicit(params, call.options.onElicit, AbortSignal.any([mcpReq.signal, call.ended.signal]));
    });
  }

  private async complete(
    first: Promise<Answer>,
    method: string,
    params: JsonObject,
    call: RequestOptions,
  ): Promise<Answer> {
    this.waitingForInput++;
    try {
      const answer = await first;
      if (answer.result?.resultType !== 'input_required') return answer;
      const resend = (additions: JsonObject, options: RequestOptions): Promise<Answer> =>
        this.requests.send(method, { ...params, ...additions }, this.envelope, options);
      return await answerUntilComplete(answer.result, resend, call, this.options, this.ending.signal);
    } finally {
      this.waitingForInput--;
      this.closeIfDrained();
    }
  }

  /** Runs inside stream handlers, where a throw would take down more than this server. */
  private receive(message: Message, during: RequestId | undefined): void {
    if (this.ending.signal.aborted) return;
    this.heard++;
    try {
      if (this.requests.receive(message)) return;
      if (message.method === 'notifications/tools/list_changed') return this.options.onToolsChanged?.();
      const { id } = message;
      if (message.method !== undefined && id != null && this.isFlooded()) {
        return this.end(
          pastLimit(`more than ${LIMITS.questionsPerSecond} requests in a second`, 'handshake'),
          true,
        );
      }
      if (message.method === 'elicitation/create' && id != null && during !== undefined) {
        this.questionOrigins.set(id, during);
        setImmediate(() => this.questionOrigins.delete(id));
      }
      this.channel?.onmessage?.(message as JSONRPCMessage);
    } catch (error) {
      this.options.ports.log?.(
        'debug',
        `A message was not handled: ${this.options.redactor.excerpt(messageOf(error))}`,
      );
    }
  }

  private isFlooded(): boolean {
    const second = Math.floor(Date.now() / 1000);
    if (second !== this.questions.second) this.questions = { second, count: 0 };
    return ++this.questions.count > LIMITS.questionsPerSecond;
  }

  private async cancel(requestId: number): Promise<void> {
    // Over stateless HTTP, hanging up is the cancellation.
    if (this.envelope && this.options.entry.transport === 'http') return;
    const params = { requestId, _meta: this.envelope };
    await this.wire.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params }, {});
  }

  private explain(error: unknown): ConnectionError {
    return asConnectionError(error, 'handshake', this.options.redactor.redact);
  }

  private closeIfDrained(): void {
    if (this.retired && this.requests.size === 0 && this.waitingForInput === 0) this.end(closed(), false);
  }

  private end(error: ConnectionError, unexpected: boolean): void {
    if (this.ending.signal.aborted) return;
    this.ending.abort(error);
    this.requests.failAll(error.with({ endsSession: true }));
    void this.channel?.close();
    this.release(
      this.wire
        .close()
        .catch((failure: unknown) => this.options.ports.log?.('warn', this.explain(failure).message)),
    );
    if (unexpected) this.options.onEnded?.(this, error);
  }
}

function makeWire(entry: ServerEntry, context: WireContext): Wire {
  switch (entry.transport) {
    case 'http':
      return new StreamableHttpWire(entry, context);
    case 'sse':
      return new SseWire(entry, context);
    case 'stdio':
      return new StdioWire(entry, context);
    case 'in-process':
      return new InProcessWire(entry, context);
  }
}
