export { ApprovalDesk, type HoldOptions, stillPending, whyRefused } from './approval-desk.ts';
export { Approvals, type Decider } from './approvals.ts';
export { ApprovalsApiModule, ApprovalsModule, ApprovalsWorkerModule } from './approvals.module.ts';
export { DangerousCommands } from './bot-requests.ts';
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
export { ApprovalInbox } from './inbox.ts';
export { isPaused, PauseSwitch, requireUnpaused } from './pause.ts';
export type { ApprovalRequest } from './request-store.ts';
