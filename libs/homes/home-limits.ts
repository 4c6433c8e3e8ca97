import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type RoostError, tooLarge } from '#errors';
import { Settings } from '#platform';
import type { Quota } from './engine/scan.ts';

const HomeSettings = z.object({
  ROOST_HOME_MEGABYTES: z.coerce.number().min(1).default(5120),
  ROOST_HOME_FILES: z.coerce.number().int().min(100).default(250_000),
  ROOST_HISTORY_DAYS: z.coerce.number().min(0).default(30),
});

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

@Injectable()
export class HomeLimits {
  readonly quota: Quota;
  readonly historyMs: number;

  constructor(settings: Settings) {
    const { ROOST_HOME_MEGABYTES, ROOST_HOME_FILES, ROOST_HISTORY_DAYS } = settings.read(HomeSettings);
    this.quota = { bytes: ROOST_HOME_MEGABYTES * 2 ** 20, entries: ROOST_HOME_FILES };
    this.historyMs = ROOST_HISTORY_DAYS * 86_400_000;
  }

  /** Undefined for a home that is within its quota. */
  refusal({ bytes, entries }: Quota): RoostError | undefined {
    const fix = 'Its owner can delete some under Files, or with `roost files remove`.';
    if (entries > this.quota.entries) {
      return tooLarge(
        'home_full',
        `This bot has more than the ${this.quota.entries} files that it may keep.`,
        fix,
      );
    }
    if (bytes <= this.quota.bytes) return undefined;
    const message = `This bot's files take ${megabytes(bytes)}, and it may keep ${megabytes(this.quota.bytes)}.`;
    return tooLarge('home_full', message, fix);
  }

  noRoom(): RoostError {
    const message = `That does not fit into the ${megabytes(this.quota.bytes)} that this bot may keep.`;
    return tooLarge('home_full', message, 'Delete some of its files first.');
  }
}
