import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex, Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Agent, type Dispatcher, request } from 'undici';
import { TenantDb } from '#db';
import { type ErrorDetails, RoostError, unavailable } from '#errors';
import { SecretBox } from '#platform';
import { type BotCall, internalAuthorization } from './bot-call.ts';
import { type BotStream, ENVELOPE_HEADER } from './bot-stream.ts';
import type { BotRef } from './held-bot.ts';
import { type Placement, placeBot } from './placement.ts';

const DEFAULT_TIMEOUT_MS = 120_000;

/** Reaches the worker that has a bot, over the workers' internal port. */
@Injectable()
export class BotLink implements OnApplicationShutdown {
  private readonly dispatcher = new Agent({ headersTimeout: 0 });

  constructor(
    private readonly db: TenantDb,
    private readonly secrets: SecretBox,
  ) {}

  /** If no worker holds the bot, one leases it for the call. Hermes is not started. */
  call<Input, Output>(
    bot: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  ): Promise<Output> {
    return this.atWorker(bot, (worker) => this.send(worker, bot, call, input, timeoutMs));
  }

  /** For calls that mean nothing to a sleeping bot. */
  async callIfHeld<Input, Output>(
    bot: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  ): Promise<Output | undefined> {
    const placement = await this.place(bot);
    return placement?.held ? this.send(placement, bot, call, input, timeoutMs) : undefined;
  }

  /** A call whose handler also gets a body to read. A body that is cut short fails there; it never just ends. */
  async upload<Input, Output>(
    bot: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    body: Readable,
  ): Promise<Output> {
    const headers = this.headersWith(bot, input);
    const reply = await this.post(await this.requireWorker(bot), call.name, { headers, body });
    return call.output.parse(await outputOf(reply.body));
  }

  /** A call whose handler answers with a stream. The lease is kept until that is read or destroyed. */
  download<Input>(bot: BotRef, call: BotCall<Input, Readable>, input: Input): Promise<Readable> {
    return this.atWorker(bot, async (worker) => {
      const { headers, body } = await this.post(worker, call.name, { headers: this.headersWith(bot, input) });
      if (headers['content-type'] !== 'application/octet-stream') await outputOf(body);
      return body;
    });
  }

  /** Leases the bot as `call` does, for as long as the stream lasts. Listen for `error` on the result. */
  open<Input>(bot: BotRef, stream: BotStream<Input>, input: Input): Promise<Duplex> {
    return this.atWorker(bot, async (worker) => {
      const asking = (worker.url.startsWith('https:') ? httpsRequest : httpRequest)(
        `${worker.url}/streams/${stream.name}`,
        {
          agent: false,
          headers: { ...this.headersWith(bot, input), connection: 'upgrade', upgrade: 'roost' },
        },
      ).end();
      const timer = setTimeout(() => asking.destroy(new Error('No answer in time.')), DEFAULT_TIMEOUT_MS);
      const [response, socket, head] = (await Promise.race([
        once(asking, 'upgrade'),
        once(asking, 'response'),
      ])
        .catch(unreachable)
        .finally(() => clearTimeout(timer))) as [IncomingMessage, Socket | undefined, Buffer];
      if (!socket) return outputOf(response).then(unreachable);
      socket.allowHalfOpen = true;
      socket.setNoDelay().setKeepAlive(true, 30_000).unshift(head);
      return socket;
    });
  }

  onApplicationShutdown(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private place(bot: BotRef): Promise<Placement | undefined> {
    return this.db.run(bot.workspaceId, (tx) => placeBot(tx, bot.botId));
  }

  private async requireWorker(bot: BotRef): Promise<Placement> {
    const placement = await this.place(bot);
    if (placement) return placement;
    throw unavailable('no_worker', 'No worker is running.', 'Ask the operator to start one.');
  }

  private atWorker<T>(bot: BotRef, ask: (worker: Placement) => Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => ask(await this.requireWorker(bot));
    // Another worker can win the lease between the look-up and the call.
    return attempt().catch((error: unknown) => {
      if (error instanceof RoostError && error.code === 'held_elsewhere') return attempt();
      throw error;
    });
  }

  private async send<Input, Output>(
    worker: Placement,
    bot: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    timeoutMs: number,
  ): Promise<Output> {
    const reply = await this.post(worker, call.name, {
      headers: { authorization: internalAuthorization(this.secrets) },
      body: envelope(bot, input),
      signal: AbortSignal.timeout(timeoutMs),
    });
    return call.output.parse(await outputOf(reply.body));
  }

  private post(
    worker: Placement,
    name: string,
    options: Pick<Dispatcher.RequestOptions, 'headers' | 'body' | 'signal'>,
  ): Promise<Dispatcher.ResponseData> {
    const { dispatcher } = this;
    return request(`${worker.url}/calls/${name}`, { ...options, method: 'POST', dispatcher }).catch(
      unreachable,
    );
  }

  private headersWith(bot: BotRef, input: unknown): Record<string, string> {
    const encoded = Buffer.from(envelope(bot, input)).toString('base64');
    return { authorization: internalAuthorization(this.secrets), [ENVELOPE_HEADER]: encoded };
  }
}

function envelope({ workspaceId, botId }: BotRef, input: unknown): string {
  return JSON.stringify({ bot: { workspaceId, botId }, input });
}

async function outputOf(body: Readable): Promise<unknown> {
  const reply = (await json(body).catch(unreachable)) as { output?: unknown; error?: ErrorDetails };
  if (reply.error) throw new RoostError(reply.error);
  return reply.output;
}

function unreachable(cause: unknown): never {
  // An upload's own refusal.
  if (cause instanceof RoostError) throw cause;
  throw unavailable(
    'worker_unreachable',
    "This bot's worker does not answer.",
    'Try again in a minute.',
    cause,
  );
}
