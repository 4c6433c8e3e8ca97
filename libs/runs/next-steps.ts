import { MAX_RUNS_PER_BOT } from '#contracts/quotas';
import type { Run } from '#db';

export type OpenRun = Pick<Run, 'id' | 'conversationId' | 'seq' | 'status' | 'stopRequested'>;

export interface Steps<Open> {
  start: Open[];
  /** Executing here, and asked to stop. */
  stop: Open[];
  /** Asked to stop while still queued. */
  withdraw: Open[];
  /** Marked as running, but not here. Since this worker holds the lease, nobody is running them. */
  orphaned: Open[];
}

/** What a lease holder must do about one bot's open runs, given oldest first. One runs at a time per conversation. */
export function nextSteps<Open extends OpenRun>(
  open: Open[],
  isActive: (runId: string) => boolean,
): Steps<Open> {
  const steps: Steps<Open> = { start: [], stop: [], withdraw: [], orphaned: [] };
  const running = open.filter((run) => run.status === 'running');
  const busy = new Set(running.map((run) => run.conversationId));
  for (const run of running) {
    if (!isActive(run.id)) steps.orphaned.push(run);
    else if (run.stopRequested) steps.stop.push(run);
  }
  const queued = open.filter((run) => run.status === 'queued');
  steps.withdraw = queued.filter((run) => run.stopRequested);
  const lines = Map.groupBy(
    queued.filter((run) => !run.stopRequested),
    (run) => run.conversationId,
  );
  for (const [conversationId, line] of lines) {
    if (busy.has(conversationId) || running.length + steps.start.length >= MAX_RUNS_PER_BOT) continue;
    steps.start.push(line.reduce((first, run) => (run.seq < first.seq ? run : first)));
  }
  return steps;
}
