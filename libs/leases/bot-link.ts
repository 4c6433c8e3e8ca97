import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Agent, request } from 'undici';
import { TenantDb } from '#db';
import { type ErrorDetails, RoostError, unavailable } from '#errors';
import { SecretBox } from '#platform';
import { type BotCall, internalAuthorization } from './bot-call.ts';
import type { BotRef } from './held-bot.ts';
import { type Placement, placeBot } from './placement.ts';

const DEFAULT_TIMEOUT_MS = 120_000;

/** Reaches the worker that has a bot, over the workers' internal port. */
@Injectable()
export class BotLink implements OnApplicationShutdown {
  private readonly dispatcher = new Agent({ headersTimeout: 0 });
  private readonly authorization: string;

  constructor(
    private readonly db: TenantDb,
    secrets: SecretBox,
  ) {
    this.authorization = internalAuthorization(secrets);
  }

  /** If no worker holds the bot, one leases it for the call. Hermes is not started. */
  async call<Input, Output>(
    bot: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  ): Promise<Output> {
    const attempt = async (): Promise<Output> => {
      const placement = await this.place(bot);
      if (!placement)
        throw unavailable('no_worker', 'No worker is running.', 'Ask the operator to start one.');
      return this.send(placement, bot, call, input, timeoutMs);
    };
    // Another worker can win the lease between the look-up and the call.
    return attempt().catch((error: unknown) => {
      if (error instanceof RoostError && error.code === 'held_elsewhere') return attempt();
      throw error;
    });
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

  onApplicationShutdown(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private place(bot: BotRef): Promise<Placement | undefined> {
    return this.db.run(bot.workspaceId, (tx) => placeBot(tx, bot.botId));
  }

  private async send<Input, Output>(
    worker: Placement,
    { workspaceId, botId }: BotRef,
    call: BotCall<Input, Output>,
    input: Input,
    timeoutMs: number,
  ): Promise<Output> {
    const reply = (await request(`${worker.url}/calls/${call.name}`, {
      method: 'POST',
      headers: { authorization: this.authorization },
      body: JSON.stringify({ bot: { workspaceId, botId }, input }),
      dispatcher: this.dispatcher,
      signal: AbortSignal.timeout(timeoutMs),
    })
      .then(({ body }) => body.json())
      .catch((error: unknown) => {
        throw unavailable(
          'worker_unreachable',
          "This bot's worker does not answer.",
          'Try again in a minute.',
          error,
        );
      })) as { output?: unknown; error?: ErrorDetails };
    if (reply.error) throw new RoostError(reply.error);
    return call.output.parse(reply.output);
  }
}
