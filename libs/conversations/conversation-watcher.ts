import { Injectable } from '@nestjs/common';
import type { ConversationEvent } from '#contracts/conversations';
import { TenantDb } from '#db';
import { BotLink } from '#leases';
import { Log } from '#platform';
import { ConversationFeed } from './conversation-feed.ts';
import { loadRuns, toConversation } from './run-view.ts';
import { pageOfRuns } from './run.service.ts';
import { flushRuns } from './worker-requests.ts';

export interface EventSink {
  signal: AbortSignal;
  send(event: ConversationEvent): void;
  /** Events may have been missed. Watching again starts from a new snapshot. */
  end(): void;
}

type Snapshot = Extract<ConversationEvent, { type: 'snapshot' }>;

// More than can be queued, so that a snapshot always holds the run in progress.
const SNAPSHOT_RUNS = 60;
const FLUSH_TIMEOUT_MS = 3000;
const MISSED_ENDING_CHECK_MS = 10_000;

/** Gives a watcher a snapshot and then every later event, so that a reply survives a reload. */
@Injectable()
export class ConversationWatcher {
  constructor(
    private readonly db: TenantDb,
    private readonly feed: ConversationFeed,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  async watch(workspaceId: string, conversationId: string, sink: EventSink): Promise<void> {
    const open = new Set<string>();
    const send = (event: ConversationEvent): void => {
      if (event.type === 'run.queued') open.add(event.run.id);
      if (event.type === 'run.finished') open.delete(event.run.id);
      sink.send(event);
    };

    // Subscribing first means an event may be in the snapshot too, but none falls between the two.
    let early: ConversationEvent[] | undefined = [];
    const unsubscribe = await this.feed.subscribe(conversationId, {
      onMessage: (event) => (early ? early.push(event) : send(event)),
      onLost: () => sink.end(),
    });
    if (sink.signal.aborted) return unsubscribe();
    const check = setInterval(() => {
      this.log.background(
        'checking for missed endings',
        this.sendMissedEndings(workspaceId, [...open], send),
      );
    }, MISSED_ENDING_CHECK_MS);
    sink.signal.addEventListener('abort', () => {
      clearInterval(check);
      unsubscribe();
    });

    const snapshot = await this.freshSnapshot(workspaceId, conversationId);
    for (const run of snapshot.runs) if (!run.finishedAt) open.add(run.id);
    [snapshot, ...early].forEach(send);
    early = undefined;
  }

  private async freshSnapshot(workspaceId: string, conversationId: string): Promise<Snapshot> {
    const stored = await this.readSnapshot(workspaceId, conversationId);
    if (!stored.runs.some((run) => run.status === 'running')) return stored;
    // If its worker is gone, what is stored is all there is.
    await this.link
      .callIfHeld(
        { workspaceId, botId: stored.conversation.botId },
        flushRuns,
        { conversationId },
        FLUSH_TIMEOUT_MS,
      )
      .catch(() => {});
    return this.readSnapshot(workspaceId, conversationId);
  }

  private readSnapshot(workspaceId: string, id: string): Promise<Snapshot> {
    return this.db.run(workspaceId, async (tx) => {
      const conversation = toConversation(await tx.conversation.findUniqueOrThrow({ where: { id } }));
      const { items, nextCursor } = await pageOfRuns(tx, id, { limit: SNAPSHOT_RUNS });
      return { type: 'snapshot', conversation, runs: items.reverse(), nextCursor };
    });
  }

  /** A worker can die, or lose Valkey, between storing a run's end and announcing it. */
  private async sendMissedEndings(
    workspaceId: string,
    runIds: string[],
    send: EventSink['send'],
  ): Promise<void> {
    if (runIds.length === 0) return;
    const ended = await this.db.run(workspaceId, (tx) =>
      loadRuns(tx, { id: { in: runIds }, finishedAt: { not: null } }),
    );
    for (const run of ended.reverse()) send({ type: 'run.finished', run });
  }
}
