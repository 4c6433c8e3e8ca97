import type { EventSourceMessage } from 'eventsource-parser';
import { badReply, ConnectionError } from '../connection-error.ts';
import { parseJson } from '../json.ts';
import type { RemoteEntry } from '../server-entry.ts';
import { pause, RETRY_DELAYS, retryDelay, settleWithin, STABLE_MS } from '../timing.ts';
import { Endpoint, type HttpRequest } from './endpoint.ts';
import { EVENT_STREAM, type StreamReader } from './http-exchange.ts';
import { headerOf, type Reply } from './http-failures.ts';
import { routingHeaders } from './routing-headers.ts';
import {
  type Flight,
  type Message,
  messagesIn,
  type RequestId,
  type Wire,
  type WireContext,
} from './wire.ts';

const ACCEPT = `application/json, ${EVENT_STREAM}`;
const RESUME_ATTEMPTS = 5;
const LINGER_MS = 2000;
const GOODBYE_MS = 1000;

/** What has come back for one request, or on the stream that belongs to none. */
class Inbox implements StreamReader {
  answered = false;
  lastEventId: string | undefined;
  retryMs: number | undefined;
  onHeaders: ((reply: Reply) => void) | undefined;

  constructor(
    private readonly context: WireContext,
    private readonly id?: RequestId,
    private readonly onAnswered?: () => void,
  ) {}

  onEvent(event: EventSourceMessage): void {
    if (event.id) this.lastEventId = event.id;
    if (event.data && (!event.event || event.event === 'message')) this.deliver(event.data);
    if (this.answered) this.onAnswered?.();
  }

  onRetry(ms: number): void {
    this.retryMs = Math.min(Math.max(ms, 10), RETRY_DELAYS.maxMs);
  }

  deliver(text: string): void {
    for (const message of messagesIn(parseJson(text))) {
      if (message.method === undefined && this.id !== undefined) {
        // A server that could not read the request cannot name it, but it can only mean this one.
        message.id ??= this.id;
        if (String(message.id) === String(this.id)) this.answered = true;
      }
      this.context.onMessage(message, this.id);
    }
  }
}

export class StreamableHttpWire implements Wire {
  private readonly endpoint: Endpoint;
  private readonly closing = new AbortController();
  private readonly sessionHeaders: Record<string, string> = {};
  private readonly lingering = new Set<Flight>();
  private sweep: NodeJS.Timeout | undefined;

  constructor(
    entry: RemoteEntry,
    private readonly context: WireContext,
  ) {
    this.endpoint = new Endpoint(entry, context.ports, context.redactor);
  }

  async start(): Promise<void> {}

  setProtocolVersion(version: string): void {
    this.sessionHeaders['mcp-protocol-version'] = version;
  }

  async send(message: Message, flight: Flight): Promise<void> {
    const id = message.method === undefined ? undefined : (message.id ?? undefined);
    const inbox = new Inbox(this.context, id, () => this.hangUpSoon(flight));
    if (message.method === 'initialize') inbox.onHeaders = (reply) => this.adoptSession(reply);
    const headers = {
      'content-type': 'application/json',
      accept: ACCEPT,
      ...this.sessionHeaders,
      ...routingHeaders(message),
      ...flight.headers,
    };
    const request: HttpRequest = { method: 'POST', headers, body: JSON.stringify(message) };
    if (id === undefined) return this.post(request, flight);

    let reply: Reply | undefined;
    try {
      reply = await this.endpoint.request(request, flight, inbox);
    } catch (error) {
      if (!inbox.answered && (inbox.lastEventId === undefined || isPastLimit(error))) throw error;
    } finally {
      this.lingering.delete(flight);
    }
    if (inbox.answered) return;
    if (!reply || (reply.status < 300 && reply.type === EVENT_STREAM)) return this.resume(inbox, flight);
    // The stateless protocol gives its own errors an HTTP status too.
    const isAnswer = reply.status < 300 || ('mcp-method' in headers && isRpcErrorFor(id, reply));
    if (isAnswer) inbox.deliver(reply.text);
    if (!inbox.answered) throw this.failure(reply);
  }

  watch(): void {
    void this.keepWatching();
  }

  async close(): Promise<void> {
    this.closing.abort();
    clearTimeout(this.sweep);
    if (this.sessionHeaders['mcp-session-id']) {
      const goodbye: HttpRequest = { method: 'DELETE', headers: this.sessionHeaders, optional: true };
      await settleWithin(GOODBYE_MS, this.endpoint.request(goodbye, {}));
    }
    await this.endpoint.close();
  }

  /** Sends a message that has no answer. */
  private async post(request: HttpRequest, flight: Flight): Promise<void> {
    let accepted = false;
    const onHeaders = (): void => {
      accepted = true;
      this.hangUpSoon(flight);
    };
    try {
      const reply = await this.endpoint.request(request, flight, { onHeaders });
      if (!accepted) throw this.failure(reply);
    } catch (error) {
      if (!accepted) throw error;
    } finally {
      this.lingering.delete(flight);
    }
  }

  private adoptSession(reply: Reply): void {
    const id = headerOf(reply, 'mcp-session-id');
    if (id) this.sessionHeaders['mcp-session-id'] = id;
  }

  /** Most servers end a stream right after its answer, which keeps the socket for reuse. The rest would leak it. */
  private hangUpSoon(flight: Flight): void {
    this.lingering.add(flight);
    this.sweep ??= setTimeout(() => {
      this.sweep = undefined;
      for (const lingering of this.lingering) lingering.hangUp?.();
    }, LINGER_MS).unref();
  }

  private failure(reply: Reply): ConnectionError {
    const error = this.endpoint.failure(reply);
    const forgotten =
      reply.status === 404 || reply.status === 410
        ? 'mcp-session-id' in this.sessionHeaders
        : reply.status < 500 &&
          reply.status >= 400 &&
          /session|not initiali[sz]ed|protocol version/i.test(reply.text);
    const established = 'mcp-protocol-version' in this.sessionHeaders;
    return forgotten && established ? error.with({ endsSession: true }) : error;
  }

  private openStream(inbox: Inbox, flight: Flight): Promise<Reply> {
    const headers: Record<string, string> = { accept: EVENT_STREAM, ...this.sessionHeaders };
    if (inbox.lastEventId !== undefined) headers['last-event-id'] = inbox.lastEventId;
    return this.endpoint.request({ method: 'GET', headers, optional: true }, flight, inbox);
  }

  /** Picks up an answer whose stream broke. The request itself is never sent again. */
  private async resume(inbox: Inbox, flight: Flight): Promise<void> {
    for (let failures = 0; inbox.lastEventId !== undefined && failures < RESUME_ATTEMPTS; failures++) {
      if (flight.abandoned) break;
      const from = inbox.lastEventId;
      const open = await pause(inbox.retryMs ?? retryDelay(failures, RETRY_DELAYS), this.closing.signal);
      if (!open || flight.abandoned) break;
      const reply = await this.openStream(inbox, flight).catch(() => undefined);
      this.lingering.delete(flight);
      if (inbox.answered) return;
      if (reply && reply.type !== EVENT_STREAM && reply.status < 500) break;
      if (reply?.type === EVENT_STREAM || inbox.lastEventId !== from) failures = -1;
    }
    flight.sent = true;
    throw badReply('ended its stream without answering');
  }

  /** The stream is optional: a server that has never offered it is not asked again. */
  private async keepWatching(): Promise<void> {
    const inbox = new Inbox(this.context);
    let offered = false;
    inbox.onHeaders = (reply) => {
      if (reply.type !== EVENT_STREAM) return;
      if (offered) this.context.onGap();
      offered = true;
    };
    for (let failures = 0; ; failures++) {
      const since = Date.now();
      const failure = await this.openStream(inbox, {}).then(
        (reply) => this.failure(reply),
        (error: ConnectionError) => error,
      );
      if (!offered || this.closing.signal.aborted) return;
      if (failure.endsSession) return this.context.onStale(failure);
      if (Date.now() - since > STABLE_MS) failures = 0;
      const delay = Math.max(inbox.retryMs ?? 0, retryDelay(failures, RETRY_DELAYS));
      if (!(await pause(delay, this.closing.signal))) return;
    }
  }
}

function isPastLimit(error: unknown): boolean {
  return error instanceof ConnectionError && error.code === 'limit_exceeded';
}

function isRpcErrorFor(id: RequestId, reply: Reply): boolean {
  if (reply.status !== 400 && reply.status !== 404) return false;
  return messagesIn(parseJson(reply.text)).some(
    (message) => message.id === id && message.error !== undefined,
  );
}
