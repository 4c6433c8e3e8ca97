import type { ApprovalKind, ApprovalOutcome, SubjectOf } from '#contracts/approvals';
import type { Approval, Tx } from '#db';
import type { HeldBot } from '#leases';
import { extensionPoint } from '#platform';

/** Provide it in the API and in the worker: either can resolve an approval. All three run in the transaction. */
export interface ApprovalObserver {
  requested?(tx: Tx, approval: Approval): Promise<void>;
  /** Asked before a yes counts. An answer says what has changed, and makes the approval void. */
  objection?(tx: Tx, approval: Approval): Promise<string | undefined>;
  /** Allowed, denied, expired or void. */
  resolved?(tx: Tx, approval: Approval): Promise<void>;
}

export interface LateResult {
  outcome: ApprovalOutcome | null;
  /** The message of the run that carries on. Pass anything from outside through `quoted`. */
  report: string;
}

/** Acts on a yes that came after the bot had stopped waiting. It is called once at most. */
export interface LateExecutor {
  readonly kind: ApprovalKind;
  execute(bot: HeldBot, approval: Approval): Promise<LateResult>;
}

export const approvalObservers = extensionPoint<ApprovalObserver>();
export const lateExecutors = extensionPoint<LateExecutor>();

export function subjectOf<Kind extends ApprovalKind>(
  approval: Approval,
  kind: Kind,
): SubjectOf<Kind> | undefined {
  return approval.kind === kind ? (approval.subject as SubjectOf<Kind>) : undefined;
}

/** One line of JSON, in which nothing can pass for the label that starts a message from Roost or a person. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(/\[(?=\s*(From|Roost|End of|Attached|OUT-OF-BAND))/gi, '\\u005b');
}
