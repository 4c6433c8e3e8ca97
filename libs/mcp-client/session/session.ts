import type { ServerCapabilities } from '@modelcontextprotocol/client';
import { messageOf } from '#errors';
import { asConnectionError, closed, type ConnectionError, pastLimit } from '../connection-error.ts';
import type { JsonObject } from '../json.ts';
import { LIMITS } from '../limits.ts';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';
import type { ServerEntry } from '../server-entry.ts';
import { unlessAborted } from '../timing.ts';
import { InProcessWire } from '../transport/in-process.ts';
import { SseWire } from '../transport/sse.ts';
import { StdioWire } from '../transport/stdio.ts';
import { StreamableHttpWire } from '../transport/streamable-http.ts';
import type { Message, RequestId, Wire, WireContext } from '../transport/wire.ts';
import { type HandshakeHost, initialize, probe, type ServerInfo } from './handshake.ts';
import { answerUntilComplete, capabilitiesOf, type QuestionOptions } from './questions.ts';
import { type Answer, type RequestOptions, Requests } from './requests.ts';
import { ServerRequests } from './server-requests.ts';
import { Subscription } from './subscription.ts';

export interface SessionOptions extends QuestionOptions {
  entry: ServerEntry;
  ports: Ports;
  redactor: Redactor;
  /** Without it, the session does not listen for changes. */
  onToolsChanged?: () => void;
  /** The session can take no new requests. Not called for `close`. */
  onEnded?: (session: Session, error: ConnectionError) => void;
}

export type Era = 'legacy' | 'auto';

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
  private readonly serverRequests: ServerRequests;
  private readonly ending = new AbortController();
  private readonly release: (done: Promise<void>) => void;
  private subscription: Subscription | undefined;
  /** What every request of the stateless protocol carries. */
  private envelope: JsonObject | undefined;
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
      cancel: (id) => this.cancel(id),
      explain: (error) => this.explain(error),
      onDrained: () => this.closeIfDrained(),
    });
    this.serverRequests = new ServerRequests(this.wire, this.requests, options);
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
      throw this.ending.signal.aborted ? this.ending.signal.reason : this.explain(error);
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
    const { wire } = this;
    const { redactor, onToolsChanged } = this.options;
    await wire.start();
    const host: HandshakeHost = {
      wire,
      redactor,
      timeoutMs,
      capabilities: capabilitiesOf(this.options),
      ask: (method, params, ms) => this.request(method, params, { timeoutMs: ms }),
      onRefused: () => (this.refusedHandshake = true),
    };
    const agreed = (era === 'auto' && (await probe(host))) || (await initialize(host));
    ({ server: this.server, capabilities: this.capabilities, envelope: this.envelope } = agreed);
    if (!onToolsChanged) return;
    if (!this.envelope) return wire.watch?.();
    if (!this.capabilities.tools?.listChanged) return;
    this.subscription = new Subscription({
      wire,
      envelope: this.envelope,
      signal: this.ending.signal,
      cancel: (id) => this.cancel(id),
      onGap: onToolsChanged,
    });
    await this.subscription.start();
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
      if (this.subscription?.receive(message) || this.requests.receive(message)) return;
      const { id, method, params } = message;
      if (method === 'notifications/tools/list_changed') return this.options.onToolsChanged?.();
      if (method === 'notifications/cancelled') return this.serverRequests.withdraw(params?.requestId);
      if (id == null) return;
      if (this.isFlooded())
        return this.end(
          pastLimit(`more than ${LIMITS.questionsPerSecond} requests in a second`, 'handshake'),
          true,
        );
      if (!this.envelope)
        this.serverRequests.answer(message, during).catch((error: unknown) => this.unhandled(error));
    } catch (error) {
      this.unhandled(error);
    }
  }

  private unhandled(error: unknown): void {
    const { ports, redactor } = this.options;
    ports.log?.('debug', `A message was not handled: ${redactor.excerpt(messageOf(error))}`);
  }

  private isFlooded(): boolean {
    const second = Math.floor(Date.now() / 1000);
    if (second !== this.questions.second) this.questions = { second, count: 0 };
    return ++this.questions.count > LIMITS.questionsPerSecond;
  }

  private cancel(requestId: RequestId): void {
    // The handshake must not be cancelled. Over stateless HTTP, hanging up is the cancellation.
    if (!this.server || (this.envelope && this.options.entry.transport === 'http')) return;
    const params = { requestId, _meta: this.envelope };
    Promise.try(() =>
      this.wire.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params }, {}),
    ).catch((error: unknown) => this.unhandled(error));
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
    this.serverRequests.withdrawAll();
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
