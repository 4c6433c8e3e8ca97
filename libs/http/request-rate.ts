import { Injectable } from '@nestjs/common';
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import { z } from 'zod';
import { RoostError } from '#errors';
import { metrics } from '#metrics';
import { Settings } from '#platform';

const Limit = z.object({ ROOST_REQUESTS_PER_MINUTE: z.coerce.number().int().min(1).default(60_000) });

/** A workspace's share of one API process. Each counts alone, so that a request costs no trip to Valkey. */
@Injectable()
export class RequestRate {
  private readonly limiter: RateLimiterMemory;

  constructor(settings: Settings) {
    this.limiter = new RateLimiterMemory({
      points: settings.read(Limit).ROOST_REQUESTS_PER_MINUTE,
      duration: 60,
    });
  }

  /** Call it for members only, or a stranger could use a workspace's share up. */
  async count(workspaceId: string): Promise<void> {
    await this.limiter.consume(workspaceId.toLowerCase()).catch(({ msBeforeNext }: RateLimiterRes) => {
      metrics.quotaRefusals.inc({ quota: 'requestsPerMinute' });
      const retryAfterSeconds = Math.max(1, Math.ceil(msBeforeNext / 1000));
      throw new RoostError({
        kind: 'rate_limited',
        code: 'too_many_requests',
        message: `This workspace has made more than ${this.limiter.points} requests in a minute.`,
        fix: `Try again in ${retryAfterSeconds} s, and slow down any script that is running.`,
        retryAfterSeconds,
      });
    });
  }
}
