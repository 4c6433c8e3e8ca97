import { randomUUID } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { createMcpHandler, isInitializeRequest, isJSONRPCResponse } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import type { Request as NodeRequest, Response as NodeResponse } from 'express';
import { RoostError, tooLarge } from '#errors';
import { Clock, Log } from '#platform';
import { ClientSignals } from '../clients/client-signals.ts';
import { DAY_MS } from '../clients/client-store.ts';
import { accessEnded, type Seat, Seats } from '../clients/seats.ts';
import { Addresses } from './addresses.ts';
import { BotServers, takesForms } from './bot-server.ts';
import { Exchange, readOptions, type Session } from './exchange.ts';
import { Signatures } from './signatures.ts';
import { readBody } from '#http';

const SESSION = 'MCP session';
const SESSION_MS = 90 * DAY_MS;
const MAX_REQUEST_MEGABYTES = 8;
const MAX_OPEN_REQUESTS = 64;
const RECHECK_MS = 5000;
/** For a stopped call to say why, before its stream is cut. */
const LAST_WORDS_MS = 1000;

type Message =
  | { id?: unknown; method?: unknown; params?: { requestId?: unknown }; result?: unknown }
  | undefined;

/** Gives each request an SDK server and transport of its own. Nothing is kept between requests, so any API can take any. */
@Injectable()
export class Exchanges {
  private readonly open = new Map<string, number>();

  constructor(
    private readonly servers: BotServers,
    private readonly seats: Seats,
    private readonly signals: ClientSignals,
    private readonly signatures: Signatures,
    private readonly addresses: Addresses,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async serve(seat: Seat, request: NodeRequest, response: NodeResponse): Promise<void> {
    const leave = this.enter(seat);
    try {
      const body = await readBody(request, MAX_REQUEST_MEGABYTES).catch(explainSize);
      const message = parse(body);
      const sessionId = isInitializeRequest(message) ? undefined : request.get('mcp-session-id');
      const session = sessionId ? this.readSession(seat, sessionId) : undefined;
      if (sessionId && !session)
        return refuse(response, 404, -32_001, 'Session not found. Initialise again.');
      if (Array.isArray(message))
        return refuse(response, 400, -32_600, 'Send one message per request, not a batch.');
      if (session) this.passOn(seat, session, message);
      const exchange = new Exchange(seat, session, readOptions(request.query));
      const stopWatching = await this.watch(exchange, message, response);
      await this.answer(exchange, { request, body, message }, response).finally(stopWatching);
    } finally {
      leave();
    }
  }

  private async answer(
    exchange: Exchange,
    { request, body, message }: { request: NodeRequest; body: Buffer<ArrayBuffer>; message: Message },
    response: NodeResponse,
  ): Promise<void> {
    const gone = new AbortController();
    response.once('close', () => {
      gone.abort();
      exchange.stop();
    });
    if (response.closed) return;
    const handler = createMcpHandler(({ era }) => this.servers.create(exchange, era), {
      // A stream's keep-alives carry a long call through proxies.
      responseMode: message?.method === 'tools/call' ? 'sse' : 'auto',
      onerror: (error) => this.log.debug('an MCP request was refused', { reason: error.name }),
    });
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [
      name,
      String(value),
    ]);
    const init = { method: 'POST', headers, signal: gone.signal, body: message === undefined ? body : null };
    const reply = await handler.fetch(new Request(this.addresses.serverOf(exchange.seat.botId), init), {
      parsedBody: message,
    });
    if (reply.ok && isInitializeRequest(message))
      response.set(
        'mcp-session-id',
        this.startSession(exchange.seat, takesForms(message.params.capabilities)),
      );
    response
      .status(reply.status)
      .setHeaders(reply.headers)
      .setHeader('x-accel-buffering', 'no')
      .flushHeaders();
    // It fails only if the client has left.
    await pipeline(reply.body ?? [], response).catch(() => {});
    await handler.close();
  }

  /** In the 2025 protocol a cancellation or an answer is a request of its own, which may come to another API. */
  private passOn({ clientId }: Seat, session: Session, message: Message): void {
    if (message?.method === 'notifications/cancelled')
      this.signals.send(clientId, {
        type: 'cancel',
        session: session.id,
        requestId: message.params?.requestId,
      });
    else if (isJSONRPCResponse(message))
      this.signals.send(clientId, {
        type: 'answer',
        requestId: message.id,
        result: 'result' in message && message.result,
      });
  }

  private async watch(exchange: Exchange, message: Message, response: NodeResponse): Promise<() => void> {
    if (message?.method !== 'tools/call' && message?.method !== 'subscriptions/listen') return () => {};
    const { seat, session } = exchange;
    const stopUnlessStanding = async (): Promise<void> => {
      if (await this.seats.stands(seat)) return;
      exchange.stop(accessEnded());
      setTimeout(() => response.writableEnded || response.destroy(), LAST_WORDS_MS).unref();
    };
    const recheck = (): void => this.log.background("checking a client's access", stopUnlessStanding());
    const unsubscribe = await this.signals.listen(seat.clientId, (signal) => {
      if (signal.type === 'recheck') recheck();
      else if (signal.type === 'answer')
        exchange.answers.emit(`answer ${String(signal.requestId)}`, signal.result);
      else if (signal.session === session?.id && signal.requestId === message.id) exchange.stop();
    });
    const timer = setInterval(recheck, RECHECK_MS);
    return () => {
      clearInterval(timer);
      unsubscribe();
    };
  }

  private startSession(seat: Seat, elicits: boolean): string {
    const session: Session = {
      id: randomUUID(),
      seatId: seat.id,
      elicits,
      expiresAt: this.clock.now().getTime() + SESSION_MS,
    };
    return this.signatures.sign(SESSION, session);
  }

  private readSession(seat: Seat, id: string): Session | undefined {
    const session = this.signatures.read(SESSION, id) as Session | undefined;
    return session?.seatId === seat.id && session.expiresAt > this.clock.now().getTime()
      ? session
      : undefined;
  }

  private enter({ clientId }: Seat): () => void {
    const count = this.open.get(clientId) ?? 0;
    if (count >= MAX_OPEN_REQUESTS) {
      throw new RoostError({
        kind: 'rate_limited',
        code: 'too_many_requests',
        message: `A client can have ${MAX_OPEN_REQUESTS} requests open.`,
        fix: 'Wait for one to end.',
        retryAfterSeconds: 1,
      });
    }
    this.open.set(clientId, count + 1);
    return () => {
      const left = (this.open.get(clientId) ?? 1) - 1;
      if (left > 0) this.open.set(clientId, left);
      else this.open.delete(clientId);
    };
  }
}

/** What is not JSON goes to the SDK as it came, which has the protocol's error for it. */
function parse(body: Buffer): Message {
  try {
    return JSON.parse(body.toString()) as Message;
  } catch {
    return undefined;
  }
}

function explainSize(error: unknown): never {
  if (!(error instanceof RoostError) || error.kind !== 'too_large') throw error;
  throw tooLarge(
    'body_too_large',
    `A request can be at most ${MAX_REQUEST_MEGABYTES} MB.`,
    'Send it in parts.',
  );
}

function refuse(response: NodeResponse, status: number, code: number, message: string): void {
  response.status(status).json({ jsonrpc: '2.0', id: null, error: { code, message } });
}
