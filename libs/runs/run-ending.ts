import { Injectable } from '@nestjs/common';
import { replyOf } from '#contracts/transcript';
import { indexWords, toRun } from '#conversations';
import { Prisma, storableJson, type Tx } from '#db';
import { Leases } from '#leases';
import { metrics } from '#metrics';
import { Extensions, Log } from '#platform';
import type { ActiveRun, Outcome } from './active-run.ts';
import { type EndedRun, runObservers } from './hooks.ts';

/** Gives a run its final state, exactly once. */
@Injectable()
export class RunEnding {
  constructor(
    private readonly leases: Leases,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  async end(run: ActiveRun, outcome: Outcome): Promise<void> {
    run.close();
    run.transcript.closeCalls(outcome.status === 'cancelled' ? 'cancelled' : 'unknown');
    // An attempt whose commit went unheard leaves the next nothing to store.
    let stored: EndedRun | undefined;
    // If this gives up, the run is found interrupted.
    const ended = await run.inTurn(() =>
      run.bot.fencedPatiently(async (tx) => (stored = (await this.store(tx, run, outcome)) ?? stored)),
    );
    if (!ended) return;

    const { originRef: _, authorId: __, ...view } = ended;
    run.announce({ type: 'run.finished', run: view });
    const fields = { botId: run.bot.botId, runId: ended.id };
    metrics.runsEnded.inc({ status: ended.status });
    this.log.info('a run ended', { ...fields, status: ended.status, reason: ended.reason?.code });
    for (const observer of this.extensions.of(runObservers)) {
      if (!observer.ended) continue;
      const release = this.leases.retain(run.bot);
      this.log.background("a run's follow-up", observer.ended(run.bot, ended).finally(release), fields);
    }
  }

  /** The sweep of open runs places it again, once this worker has let the bot go. */
  async requeue(run: ActiveRun): Promise<void> {
    run.close();
    const where = { id: run.info.id, finishedAt: null };
    await run.bot.fencedPatiently((tx) =>
      tx.run.updateMany({ where, data: { status: 'queued', startedAt: null } }),
    );
    this.log.info('a run was given back', { botId: run.bot.botId, runId: run.info.id });
  }

  private async store(tx: Tx, run: ActiveRun, { status, reason }: Outcome): Promise<EndedRun | undefined> {
    const [row] = await tx.run.updateManyAndReturn({
      where: { id: run.info.id, finishedAt: null },
      data: {
        status,
        reason: reason ? storableJson(reason) : Prisma.DbNull,
        demo: run.demo,
        finishedAt: new Date(),
      },
    });
    // Its conversation was deleted meanwhile.
    if (!row) return undefined;

    await run.transcript.save(tx);
    const ended = { ...toRun(row, run.transcript.parts), originRef: row.originRef, authorId: row.authorId };
    await indexWords(tx, { ...row, id: row.conversationId }, `${row.text} ${replyOf(ended)}`);
    for (const observer of this.extensions.of(runObservers)) await observer.ending?.(tx, run.bot, ended);
    return ended;
  }
}
