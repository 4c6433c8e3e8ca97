import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import pLimit from 'p-limit';
import { storableJson, SystemDb, type Tx, wordsOf } from '#db';
import { Log } from '#platform';
import { BurstBuffer, stamp } from './burst-buffer.ts';
import type { NewEntry, StampedEntry } from './entry.ts';

const BATCH_MS = 1000;
const ROWS_PER_INSERT = 500;
const MAX_INDEXED_WORDS = 60;

/** Writes the activity log. */
@Injectable()
export class Activity implements OnApplicationShutdown {
  private readonly buffer = new BurstBuffer();
  private readonly inTurn = pLimit(1);
  private unwritten: StampedEntry[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly system: SystemDb,
    private readonly log: Log,
  ) {}

  /** With the change that it describes: both are stored, or neither. */
  record(tx: Tx, ...entries: NewEntry[]): Promise<void> {
    return insert(tx, entries.map(stamp));
  }

  /** For hot paths. It is written within a second, and a crash in that second loses it. */
  note(entry: NewEntry): void {
    this.buffer.add(entry);
    this.flushSoon();
  }

  flush(): Promise<void> {
    return this.inTurn(async () => {
      // While Postgres is away, new entries stay in the buffer, which merges them.
      await this.writeOut();
      this.unwritten = this.buffer.take();
      await this.writeOut();
    });
  }

  /** Runs have drained by now. The database, being a global module, closes later. */
  onApplicationShutdown(): Promise<void> {
    clearTimeout(this.timer);
    return this.flush().catch((error: unknown) => this.log.error('activity was lost', { error }));
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.flush().catch((error: unknown) => {
        this.log.warn('activity is not written yet', { error });
        this.flushSoon();
      });
    }, BATCH_MS);
  }

  private async writeOut(): Promise<void> {
    while (this.unwritten.length > 0) {
      await this.system.across('activity log', (tx) => insert(tx, this.unwritten.slice(0, ROWS_PER_INSERT)));
      this.unwritten = this.unwritten.slice(ROWS_PER_INSERT);
    }
  }
}

/** Entries whose workspace has gone meanwhile, or that nobody is left to see, are skipped. */
async function insert(tx: Tx, entries: StampedEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const rows = entries.map((entry) => ({
    ...entry,
    words: wordsOf(`${entry.name} ${entry.outcome} ${entry.actor ?? ''} ${entry.detail}`).slice(
      0,
      MAX_INDEXED_WORDS,
    ),
  }));
  await tx.$executeRaw`
    WITH given AS (
      SELECT * FROM jsonb_to_recordset(${JSON.stringify(storableJson(rows))}::jsonb) AS entry (
        id uuid, "workspaceId" uuid, "userId" uuid, "botId" uuid, "conversationId" uuid, "runId" uuid, kind text,
        name text, outcome text, actor text, detail text, count integer, "createdAt" timestamptz, words text[])
    ), stored AS (
      INSERT INTO activity (id, workspace_id, bot_owner_id, user_id, bot_id, conversation_id, run_id, kind, name,
        outcome, actor, detail, count, created_at)
      SELECT g.id, w.id, b.owner_id, nullif(g."userId", b.owner_id), b.id, g."conversationId", g."runId", g.kind,
        g.name, g.outcome, coalesce(g.actor, ''), g.detail, g.count, g."createdAt"
      FROM given g JOIN workspaces w ON w.id = g."workspaceId"
        LEFT JOIN bots b ON b.id = g."botId" AND b.workspace_id = w.id
      WHERE b.id IS NOT NULL OR g."userId" IS NOT NULL
      ON CONFLICT DO NOTHING RETURNING id
    )
    INSERT INTO activity_words (workspace_id, activity_id, word)
    SELECT "workspaceId", id, unnest(words) FROM given JOIN stored USING (id) ON CONFLICT DO NOTHING`;
}
