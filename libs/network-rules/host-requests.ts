import { setTimeout as delay } from 'node:timers/promises';
import { v7 as newId } from 'uuid';
import {
  ApprovalDesk,
  Approvals,
  type LateExecutor,
  lateExecutors,
  type LateResult,
  subjectOf,
} from '#approvals';
import type { Approval } from '#db';
import type { Caller } from '#helper';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';

const MAX_HOSTS_PER_RUN = 30;
/** A page asks for its hosts within moments of each other. */
const GATHER_MS = 300;
const QUIET_SECONDS = 10;

/** The new hosts of one run. */
interface Batch {
  runId: string | undefined;
  seen: Set<string>;
  unasked: string[];
  /** The run's latest request, while it may still be open. */
  open?: { id: string; hosts: string[]; partId: string; holdUntil: number };
  denied: boolean;
  superseded: AbortController;
  round: Promise<void>;
}

/**
 * Keeps one open request per run. A further host replaces it with a longer one under a new id, so a yes
 * never covers a host that its decider was not shown.
 */
@Extends(lateExecutors)
export class HostRequests implements LateExecutor {
  readonly kind = 'hosts';
  private readonly batches = new WeakMap<Caller, Batch>();

  constructor(
    private readonly desk: ApprovalDesk,
    private readonly approvals: Approvals,
  ) {}

  /** Resolves after a decision or the hold, with whether the host still waits. The rules say if it was allowed. */
  async ask(caller: Caller, host: string): Promise<boolean> {
    const batch = this.batchOf(caller);
    if (!batch.seen.has(host) && !batch.denied && batch.seen.size < MAX_HOSTS_PER_RUN) {
      batch.seen.add(host);
      batch.unasked.push(host);
      batch.superseded.abort();
      const { signal } = (batch.superseded = new AbortController());
      batch.round = batch.round.catch(() => {}).then(() => this.round(caller, batch, signal));
    }
    for (let awaited: Promise<void> | undefined; awaited !== batch.round;) await (awaited = batch.round);
    return batch.open?.hosts.includes(host) ?? false;
  }

  execute(_: HeldBot, approval: Approval): Promise<LateResult> {
    const hosts = subjectOf(approval, 'hosts')?.hosts.join(', ');
    return Promise.resolve({
      outcome: null,
      report: `The owner has allowed ${hosts}. Try again and carry on.`,
    });
  }

  private batchOf(caller: Caller): Batch {
    const runId = caller.latestRun?.id;
    let batch = this.batches.get(caller);
    if (!batch || batch.runId !== runId) {
      batch = {
        runId,
        seen: new Set(),
        unasked: [],
        denied: false,
        superseded: new AbortController(),
        round: Promise.resolve(),
      };
      this.batches.set(caller, batch);
    }
    return batch;
  }

  private async round(caller: Caller, batch: Batch, signal: AbortSignal): Promise<void> {
    await delay(GATHER_MS, undefined, { signal }).catch(() => {});
    if (signal.aborted) return;
    const earlier = await this.takeBack(caller, batch);
    if (batch.denied) return;

    const hosts = [...(earlier?.hosts ?? []), ...batch.unasked.splice(0)];
    const { partId = newId(), holdUntil = performance.now() + this.desk.holdMs } = earlier ?? {};
    if (hosts.length === 0) return;
    const answer = await this.desk.ask(
      caller,
      {
        title: `reach ${hosts.length === 1 ? 'a new host' : `${hosts.length} new hosts`}`,
        subject: { kind: 'hosts', hosts },
        quietSeconds: QUIET_SECONDS,
      },
      {
        signal,
        partId,
        holdMs: Math.max(holdUntil - performance.now(), 0),
        onOpened: ({ id }) => (batch.open = { id, hosts, partId, holdUntil }),
      },
    );
    if (!answer) return;
    batch.open = undefined;
    batch.denied = answer.status === 'denied';
    // With no runs to start afresh, a shell may go on asking.
    if (!batch.runId) this.batches.delete(caller);
  }

  /** The run's earlier request, if it was still open. */
  private async takeBack({ bot }: Caller, batch: Batch): Promise<Batch['open']> {
    const { open } = batch;
    if (!open) return undefined;
    const status = await bot.fenced(async (tx) => {
      await this.approvals.withdraw(tx, { id: open.id }, 'A longer list has replaced it.');
      return (await tx.approval.findUnique({ where: { id: open.id } }))?.status;
    });
    batch.open = undefined;
    batch.denied = status === 'denied';
    return status === 'void' ? open : undefined;
  }
}
