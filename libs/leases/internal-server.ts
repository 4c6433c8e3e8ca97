import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { hostname } from 'node:os';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { notFound, RoostError, unavailable } from '#errors';
import { Monitor } from '#metrics';
import { Extensions, Log, SecretBox, Settings } from '#platform';
import { botCallHandlers, isInternalAuthorization } from './bot-call.ts';
import { botStreamHandlers, ENVELOPE_HEADER } from './bot-stream.ts';
import { botRefSchema } from './held-bot.ts';
import { Leases } from './leases.ts';

const PortSettings = z.object({
  ROOST_WORKER_HOST: z.string().default('127.0.0.1'),
  ROOST_WORKER_PORT: z.coerce.number().int().default(0),
  ROOST_WORKER_URL: z.url().optional(),
});
const Envelope = z.object({ bot: botRefSchema, input: z.unknown().optional() });

/** The worker's end of `BotLink`. */
@Injectable()
export class InternalServer {
  private readonly server = createServer(
    { maxHeaderSize: 96 * 1024, requestTimeout: 0 },
    (request, response) => void this.respond(request, response),
  ).on('upgrade', (request, socket) => void this.upgrade(request, socket as Socket));
  private readonly streams = new Set<Socket>();

  constructor(
    private readonly leases: Leases,
    private readonly extensions: Extensions,
    private readonly settings: Settings,
    private readonly log: Log,
    private readonly monitor: Monitor,
    private readonly secrets: SecretBox,
  ) {}

  /** Returns the address at which other processes reach it. */
  async listen(): Promise<string> {
    const { ROOST_WORKER_HOST: host, ROOST_WORKER_PORT, ROOST_WORKER_URL } = this.settings.read(PortSettings);
    await once(this.server.listen(ROOST_WORKER_PORT, host), 'listening');
    const { port } = this.server.address() as AddressInfo;
    return ROOST_WORKER_URL ?? `http://${host === '0.0.0.0' ? hostname() : host}:${port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
    for (const socket of this.streams) cut(socket);
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.monitor.serve(request, response)) return;
    if (!this.isAuthorized(request)) return void response.writeHead(401).end();
    try {
      const handler = this.extensions
        .of(botCallHandlers)
        .find(({ call }) => request.url === `/calls/${call.name}`);
      if (!handler) throw notFound('worker call');
      const { bot, input } = await envelopeOf(request);
      const answer = await this.leases[handler.evenIfBarred ? 'useEvenIfBarred' : 'use'](
        bot,
        async (held) => {
          const body = request.iterator({ destroyOnReturn: false });
          const output = await handler.handle(held, handler.call.input.parse(input), body);
          if (!(output instanceof Readable)) return JSON.stringify({ output });
          response.writeHead(200, { 'content-type': 'application/octet-stream' }).flushHeaders();
          await pipeline(output, response, { signal: held.signal });
          return undefined;
        },
      );
      if (handler.answersOnceReleased) await this.leases.released(bot.botId);
      if (answer) response.end(answer);
    } catch (error) {
      if (response.headersSent) this.log.warn('a download ended early', { call: request.url, error });
      else response.end(this.refusal(request, error));
    }
    request.resume();
  }

  private async upgrade(request: IncomingMessage, socket: Socket): Promise<void> {
    const reset = (): void => cut(socket);
    this.streams.add(socket);
    socket.on('error', () => {}).once('close', () => this.streams.delete(socket));
    if (!this.isAuthorized(request)) return void socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n').resume();
    let accepted = false;
    try {
      const handler = this.extensions
        .of(botStreamHandlers)
        .find(({ stream }) => request.url === `/streams/${stream.name}`);
      if (!handler) throw notFound('worker stream');
      const { bot, input } = await envelopeOf(request);
      await this.leases.use(bot, async (held) => {
        const serve = await handler.accept(held, handler.stream.input.parse(input));
        accepted = true;
        socket.setKeepAlive(true, 30_000);
        socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: roost\r\n\r\n');
        await serve(socket).finally(held.whenInactive(reset));
      });
      socket.end().resume();
    } catch (error) {
      const refusal = this.refusal(request, error);
      if (accepted) reset();
      else socket.end(`HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n${refusal}`).resume();
    }
  }

  private isAuthorized(request: IncomingMessage): boolean {
    return isInternalAuthorization(this.secrets, request.headers.authorization);
  }

  private refusal(request: IncomingMessage, error: unknown): string {
    if (!(error instanceof RoostError))
      this.log.error('a call to this worker failed', { call: request.url, error });
    const { kind, code, message, fix } =
      error instanceof RoostError
        ? error
        : unavailable('worker_failed', "This bot's worker failed.", 'Try again.');
    return JSON.stringify({ error: { kind, code, message, fix } });
  }
}

async function envelopeOf(request: IncomingMessage): Promise<z.infer<typeof Envelope>> {
  const header = request.headers[ENVELOPE_HEADER];
  return Envelope.parse(
    header ? JSON.parse(Buffer.from(String(header), 'base64').toString()) : await json(request),
  );
}

/** A reset tells the other end that this is not the stream's end. A socket that is shutting down cannot send one. */
function cut(socket: Socket): void {
  if (socket.writable) socket.resetAndDestroy();
  else socket.destroy();
}
