import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { hashSecret } from '#accounts';
import type { WebhookReceipt } from '#contracts/schedules';
import { SystemDb, TenantDb } from '#db';
import { conflict, notFound, RoostError, tooLarge } from '#errors';
import { readBody } from '#http';
import { Clock } from '#platform';
import { Valkey } from '#queue';
import { Firings, MAX_PENDING, NOTHING } from '../firings.ts';
import { haltOf } from '../halts.ts';
import { tryLock } from '../schedule-row.ts';

const MAX_BODY_KILOBYTES = 256;
const REQUESTS_A_MINUTE = 60;
const SAME_BODY_MS = 5 * 60_000;
/** Headers in which senders name a delivery, so that a retry can be told from a new event. */
const DELIVERY_HEADERS = ['idempotency-key', 'webhook-id', 'x-github-delivery'];

@Injectable()
export class WebhookIntake {
  private readonly limiter: RateLimiterRedis;

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly firings: Firings,
    private readonly clock: Clock,
    valkey: Valkey,
  ) {
    const allowance = { keyPrefix: 'webhooks', points: REQUESTS_A_MINUTE, duration: 60 };
    this.limiter = new RateLimiterRedis({
      ...allowance,
      storeClient: valkey.client,
      insuranceLimiter: new RateLimiterMemory(allowance),
    });
  }

  /** The event is stored before it is acknowledged. */
  async receive(secret: string, request: Request): Promise<WebhookReceipt> {
    const secretHash = hashSecret(secret);
    const found = await this.system.across('webhooks', (tx) =>
      tx.schedule.findUnique({ where: { secretHash }, select: { id: true, workspaceId: true } }),
    );
    if (!found) throw notFound('webhook');
    await this.limiter.consume(found.id).catch((refusal: unknown) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      throw slowDown(
        `A webhook takes at most ${REQUESTS_A_MINUTE} requests a minute.`,
        Math.ceil(refusal.msBeforeNext / 1000) || 1,
      );
    });
    const body = await bodyOf(request);
    const deliveryId = DELIVERY_HEADERS.map((name) => request.get(name)).find(Boolean);
    const key = deliveryId ? `id:${hash('sha256', deliveryId)}` : `body:${hash('sha256', body)}`;
    const since = new Date(deliveryId ? 0 : this.clock.now().getTime() - SAME_BODY_MS);

    const { dispatch, ...receipt } = await this.db.run(found.workspaceId, async (tx) => {
      const row = await tryLock(tx, found.id);
      if (row?.secretHash !== secretHash) throw notFound('webhook');
      const where = { scheduleId: row.id, eventKey: key, createdAt: { gt: since } };
      const earlier = await tx.firing.findFirst({ where, select: { id: true } });
      if (earlier) return { id: earlier.id, duplicate: true, dispatch: NOTHING };
      // The sender is not told which: it is no member of the workspace.
      if (row.state !== 'active' || (await haltOf(tx, row.botId))) {
        throw conflict('webhook_paused', 'This webhook is paused.', 'Ask its owner to resume it.');
      }
      if ((await this.firings.countPending(tx, row.id)) >= MAX_PENDING) {
        throw slowDown(`This webhook already has ${MAX_PENDING} requests waiting.`, 60);
      }
      const id = await this.firings.add(tx, row, 'webhook', {
        key,
        type: request.get('content-type') || 'text/plain',
        body,
      });
      return { id, duplicate: false, dispatch: await this.firings.startNext(tx, row) };
    });
    dispatch();
    return receipt;
  }
}

function bodyOf(request: Request): Promise<Buffer<ArrayBuffer>> {
  return readBody(request, MAX_BODY_KILOBYTES / 1024).catch((error: unknown) => {
    if (!(error instanceof RoostError) || error.kind !== 'too_large') throw error;
    throw tooLarge(
      'body_too_large',
      `A webhook's body can be at most ${MAX_BODY_KILOBYTES} KB.`,
      'Send a link to the data instead.',
    );
  });
}

function slowDown(message: string, retryAfterSeconds: number): RoostError {
  return new RoostError({
    kind: 'rate_limited',
    code: 'too_many_requests',
    message,
    fix: `Send it again in ${retryAfterSeconds} s.`,
    retryAfterSeconds,
  });
}
