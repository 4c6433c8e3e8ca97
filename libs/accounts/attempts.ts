import { Injectable } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';
import { z } from 'zod';
import { RoostError } from '#errors';
import { Settings } from '#platform';
import { Valkey } from '#queue';
import { hashSecret } from './secrets.ts';

const count = z.coerce.number().int().min(1);
const Limits = z.object({
  ROOST_ATTEMPTS_PER_ACCOUNT: count.default(10),
  ROOST_ATTEMPTS_PER_ADDRESS: count.default(100),
  ROOST_INVITATIONS_PER_PERSON: count.default(100),
});
const WINDOW_SECONDS = 15 * 60;
/** An account's limit holds for each address, so one stranger cannot lock its owner out. This caps the sum. */
const ADDRESSES_PER_ACCOUNT = 5;

export interface Attempt {
  action: 'sign-in' | 'sign-up' | 'reset';
  /** Counted whether or not such an account exists. */
  email: string;
  address: string | undefined;
}

/** Counts in Valkey, so that several APIs share one allowance. While Valkey is away, each counts alone. */
@Injectable()
export class Attempts {
  private readonly byAddress: RateLimiterRedis;
  private readonly byAccountAtAddress: RateLimiterRedis;
  private readonly byAccount: RateLimiterRedis;
  private readonly invitations: RateLimiterRedis;

  constructor(settings: Settings, valkey: Valkey) {
    const limits = settings.read(Limits);
    const limiter = (name: string, points: number): RateLimiterRedis => {
      const allowance = { keyPrefix: `attempts:${name}`, points, duration: WINDOW_SECONDS };
      const insuranceLimiter = new RateLimiterMemory(allowance);
      return new RateLimiterRedis({ ...allowance, storeClient: valkey.client, insuranceLimiter });
    };
    this.byAddress = limiter('address', limits.ROOST_ATTEMPTS_PER_ADDRESS);
    this.byAccountAtAddress = limiter('pair', limits.ROOST_ATTEMPTS_PER_ACCOUNT);
    this.byAccount = limiter('account', limits.ROOST_ATTEMPTS_PER_ACCOUNT * ADDRESSES_PER_ACCOUNT);
    this.invitations = limiter('invitations', limits.ROOST_INVITATIONS_PER_PERSON);
  }

  /** Call it before the work, so that simultaneous attempts all count. */
  async count(attempt: Attempt): Promise<void> {
    for (const [limiter, key] of this.counters(attempt)) await consume(limiter, key);
  }

  /** Takes back an attempt that proved honest. */
  async forgive(attempt: Attempt): Promise<void> {
    await Promise.all(this.counters(attempt).map(([limiter, key]) => limiter.reward(key)));
  }

  /** For someone who has proved in another way that the account is theirs. */
  async unlock(attempt: Attempt): Promise<void> {
    const [, ...ofAccount] = this.counters(attempt);
    await Promise.all(ofAccount.map(([limiter, key]) => limiter.delete(key)));
  }

  countInvitation(userId: string): Promise<void> {
    return consume(this.invitations, userId);
  }

  private counters({ action, email, address }: Attempt): [RateLimiterRedis, string][] {
    const [account, network] = [hashSecret(email), networkOf(address ?? '')];
    return [
      [this.byAddress, `${action}:${network}`],
      [this.byAccountAtAddress, `${action}:${account}:${network}`],
      [this.byAccount, `${action}:${account}`],
    ];
  }
}

async function consume(limiter: RateLimiterRedis, key: string): Promise<void> {
  try {
    await limiter.consume(key);
  } catch (refusal) {
    if (!(refusal instanceof RateLimiterRes)) throw refusal;
    throw tooManyAttempts(refusal.msBeforeNext);
  }
}

export function tooManyAttempts(waitMs: number, otherwise = ''): RoostError {
  const retryAfterSeconds = Math.max(1, Math.ceil(waitMs / 1000));
  return new RoostError({
    kind: 'rate_limited',
    code: 'too_many_attempts',
    message: 'There have been too many attempts.',
    fix: `Try again in ${Math.ceil(retryAfterSeconds / 60)} min. ${otherwise}`.trim(),
    retryAfterSeconds,
  });
}

/** One IPv6 subscriber holds a whole /64. */
function networkOf(address: string): string {
  if (!ipaddr.isValid(address)) return 'unknown';
  return Buffer.from(ipaddr.process(address).toByteArray()).toString('hex', 0, 8);
}
