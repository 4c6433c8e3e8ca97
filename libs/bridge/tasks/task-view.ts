import { CONTINUATION } from '#approvals';
import type { Run } from '#contracts/conversations';
import { replyOf } from '#contracts/transcript';
import { loadRuns } from '#conversations';
import type { Tx } from '#db';
import { attachmentsOf, shorten } from '../messaging/messages.ts';

export const TASK_ORIGIN = 'mcp';
const MAX_RESULT_LENGTH = 200_000;
const MAX_STEPS = 50;
const MAX_RUNS = 50;

export type TaskStatus = Exclude<Run['status'], 'waiting'> | 'waiting_for_approval';

export interface TaskView {
  task_id: string;
  status: TaskStatus;
  done: boolean;
  [detail: string]: unknown;
}

/** The client's latest message in the task, and the runs that carried it on after approvals. Not what the owner wrote there. */
export async function viewTask(tx: Tx, conversationId: string): Promise<TaskView> {
  const first = await tx.run.findFirstOrThrow({
    where: { conversationId, origin: TASK_ORIGIN },
    orderBy: { seq: 'desc' },
  });
  // Read before the runs: an approval closes in the transaction that adds its continuation.
  const open = await tx.approval.findMany({
    where: { conversationId, firstRunId: first.id, closedAt: null },
    select: { id: true, title: true },
  });
  const chain = { conversationId, OR: [{ id: first.id }, { origin: CONTINUATION, originRef: first.id }] };
  const runs = (await loadRuns(tx, chain, MAX_RUNS)).reverse();
  const status = statusOf(runs, open.length > 0);
  const steps = runs
    .flatMap(({ parts }) => parts)
    .flatMap((part) => (part.type === 'tool' ? [{ tool: part.name, state: part.state }] : []));
  const refused = await tx.approval.findMany({
    where: { conversationId, firstRunId: first.id, status: { notIn: ['pending', 'allowed'] } },
    select: { title: true, status: true },
  });
  const reason = runs.at(-1)?.reason;
  return {
    task_id: conversationId,
    status,
    done: !['queued', 'running', 'waiting_for_approval'].includes(status),
    result: shorten(runs.map(replyOf).filter(Boolean).join('\n\n'), MAX_RESULT_LENGTH),
    steps: steps.slice(-MAX_STEPS),
    files: runs.flatMap((run) => attachmentsOf(run, 'assistant')).map(({ name, size }) => ({ name, size })),
    ...(open.length > 0 && { waiting_for: open }),
    ...(refused.length > 0 && { not_allowed: refused }),
    ...(reason && { reason: `${reason.message} ${reason.fix}` }),
    created_at: first.createdAt.toISOString(),
  };
}

function statusOf(runs: Run[], hasOpenApproval: boolean): TaskStatus {
  const { status = 'queued' } = runs.find(({ finishedAt }) => !finishedAt) ?? runs.at(-1) ?? {};
  if (status === 'queued' || status === 'running') return status;
  if (hasOpenApproval) return 'waiting_for_approval';
  // Only an approval that was withdrawn leaves no continuation.
  return status === 'waiting' ? 'cancelled' : status;
}
