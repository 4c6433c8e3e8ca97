import { Injectable } from '@nestjs/common';
import { BotLink, type BotRef } from '#leases';
import { Log } from '#platform';
import { LiveBus } from '#queue';
import { checkSeats } from '../agent/calls.ts';

export type ClientSignal =
  | { type: 'recheck' }
  | { type: 'cancel'; session: string; requestId: unknown }
  | { type: 'answer'; requestId: unknown; result: unknown };

const WORKER_TIMEOUT_MS = 10_000;

/** Reaches a client's open requests, whichever API has them. */
@Injectable()
export class ClientSignals {
  constructor(
    private readonly bus: LiveBus,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  send(clientId: string, signal: ClientSignal): void {
    this.bus.publish(`mcp-client:${clientId}`, signal);
  }

  /** Without Valkey nothing arrives, and requests go on without it. */
  listen(clientId: string, onMessage: (signal: ClientSignal) => void): Promise<() => void> {
    return this.bus.subscribe(`mcp-client:${clientId}`, { onMessage, onLost() {} }).catch(() => () => {});
  }

  /** Ends its streams and its sandbox now. Both also check for themselves every few seconds. */
  async revoked({ id, ...bot }: BotRef & { id: string }): Promise<void> {
    this.send(id, { type: 'recheck' });
    await this.link
      .callIfHeld(bot, checkSeats, null, WORKER_TIMEOUT_MS)
      .catch((error: unknown) => this.log.warn('a worker missed a revocation', { botId: bot.botId, error }));
  }
}
