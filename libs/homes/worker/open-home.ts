import pLimit from 'p-limit';
import type { StoredHome } from '#db';
import type { HeldBot } from '#leases';
import type { Snapshot } from '../engine/manifest.ts';
import type { Usage } from '../engine/scan.ts';

/** What a lease holder knows of its bot's home. While the lease holds, nobody else changes the row behind it. */
export class OpenHome {
  snapshot: Snapshot | null;
  generation: number;
  usage: Usage;
  problem: string | null;
  knowledge: string;
  /** As the last snapshot found it. */
  savedKnowledge: string;
  /** How often a person has changed it during this lease. */
  knowledgeEdits = 0;
  /** Changes that are not in the snapshot were made after this. */
  scannedAt: Date;
  /** The snapshot that is waiting for its turn, which any further request can share. */
  nextSave: Promise<void> | undefined;
  saveTimer: NodeJS.Timeout | undefined;
  /** What the next turn has to wait for. */
  beforeTurn: Promise<unknown> = Promise.resolve();
  readonly knowledgeChecks = pLimit(1);
  /** The bot is deleted, or its copy is half restored. Nothing of it may be saved. */
  abandoned = false;

  constructor(
    readonly bot: HeldBot,
    readonly key: string,
    readonly copyId: string,
    row: StoredHome,
  ) {
    this.snapshot = row.snapshot as Snapshot | null;
    this.generation = row.generation;
    this.usage = { bytes: Number(row.bytes), entries: row.entries, unreadable: row.unreadable };
    this.problem = row.problem;
    this.knowledge = this.savedKnowledge = row.knowledge;
    // A copy that was kept may hold what a worker did before it crashed.
    this.scannedAt = row.savedAt ?? new Date(0);
  }

  /** Ends the lease and its sandboxes. */
  abandon(): void {
    this.abandoned = true;
    this.bot.end();
  }

  holdTurnsUntil(done: Promise<unknown>): void {
    this.beforeTurn = Promise.allSettled([this.beforeTurn, done]).then(() => {});
  }
}
