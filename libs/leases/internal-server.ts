import { hash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { json } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { notFound, RoostError, unavailable } from '#errors';
import { Extensions, Log, SecretBox, Settings } from '#platform';
import { botCallHandlers, internalAuthorization } from './bot-call.ts';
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
  private readonly server = createServer((request, response) => void this.respond(request, response));
  private readonly expected: Buffer;

  constructor(
    private readonly leases: Leases,
    private readonly extensions: Extensions,
    private readonly settings: Settings,
    private readonly log: Log,
    secrets: SecretBox,
  ) {
    this.expected = hash('sha256', internalAuthorization(secrets), 'buffer');
  }

  /** Returns the address at which other processes reach it. */
  async listen(): Promise<string> {
    const { ROOST_WORKER_HOST: host, ROOST_WORKER_PORT, ROOST_WORKER_URL } = this.settings.read(PortSettings);
    await once(this.server.listen(ROOST_WORKER_PORT, host), 'listening');
    const { port } = this.server.address() as AddressInfo;
    return ROOST_WORKER_URL ?? `http://${host === '0.0.0.0' ? hostname() : host}:${port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!timingSafeEqual(hash('sha256', request.headers.authorization ?? '', 'buffer'), this.expected)) {
      return void response.writeHead(401).end();
    }
    try {
      response.end(JSON.stringify({ output: await this.answer(request) }));
    } catch (error) {
      if (!(error instanceof RoostError))
        this.log.error('a call to this worker failed', { call: request.url, error });
      const { kind, code, message, fix } =
        error instanceof RoostError
          ? error
          : unavailable('worker_failed', "This bot's worker failed.", 'Try again.');
      response.end(JSON.stringify({ error: { kind, code, message, fix } }));
    }
  }

  private async answer(request: IncomingMessage): Promise<unknown> {
    const handler = this.extensions
      .of(botCallHandlers)
      .find(({ call }) => request.url === `/calls/${call.name}`);
    if (!handler) throw notFound('worker call');
    const { bot, input } = Envelope.parse(await json(request));
    return this.leases.use(bot, (held) => handler.handle(held, handler.call.input.parse(input)));
  }
}
