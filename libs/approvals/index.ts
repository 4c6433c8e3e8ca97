export { ApprovalDesk, stillPending, whyRefused } from './approval-desk.ts';
export { Approvals } from './approvals.ts';
export { ApprovalsApiModule, ApprovalsModule, ApprovalsWorkerModule } from './approvals.module.ts';
export { CONTINUATION, firstRunOf } from './first-run.ts';
export {
  type ApprovalObserver,
  approvalObservers,
  type LateExecutor,
  lateExecutors,
  type LateResult,
  quoted,
  subjectOf,
} from './hooks.ts';
export { isPaused, requireUnpaused } from './pause.ts';
export type { ApprovalRequest } from './request-store.ts';
