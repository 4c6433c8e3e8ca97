import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type RoostError, tooLarge } from '#errors';
import { Settings } from '#platform';
import { exceeds, type Quota } from './engine/scan.ts';

const HomeSettings = z.object({
  ROOST_HOME_MEGABYTES: z.coerce.number().min(1).default(5120),
  ROOST_HOME_FILES: z.coerce.number().int().min(100).default(250_000),
  ROOST_HISTORY_DAYS: z.coerce.number().min(0).default(30),
});

/** A little more than a sandbox's disk limit lets a bot write by default. */
const QUOTAS_SAVED = 2.5;

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

@Injectable()
export class HomeLimits {
  readonly quota: Quota;
  /** Up to here a home that is over its quota is still saved, so that what filled it can be undone. */
  readonly ceiling: Quota;
  readonly historyMs: number;

  constructor(settings: Settings) {
    const { ROOST_HOME_MEGABYTES, ROOST_HOME_FILES, ROOST_HISTORY_DAYS } = settings.read(HomeSettings);
    this.quota = { bytes: ROOST_HOME_MEGABYTES * 2 ** 20, entries: ROOST_HOME_FILES };
    this.ceiling = { bytes: this.quota.bytes * QUOTAS_SAVED, entries: this.quota.entries * QUOTAS_SAVED };
    this.historyMs = ROOST_HISTORY_DAYS * 86_400_000;
  }

  /** Undefined for a home that is within its quota. */
  refusal(usage: Quota): RoostError | undefined {
    const { bytes, entries } = usage;
    const undo = exceeds(usage, this.ceiling) ? '' : 'undo the change that added them, or ';
    const fix = `Its owner can ${undo}delete some under Files, or with \`roost files remove\`.`;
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

  /** For work that needs the latest snapshot to hold the whole home. */
  requireSaved(usage: Quota): void {
    const refusal = exceeds(usage, this.ceiling) && this.refusal(usage);
    if (refusal) throw refusal;
  }

  noRoom(): RoostError {
    const message = `That does not fit into the ${megabytes(this.quota.bytes)} that this bot may keep.`;
    return tooLarge('home_full', message, 'Delete some of its files first.');
  }
}
