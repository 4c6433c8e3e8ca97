export { AgentPool } from './agent-pool.ts';
export { type AgentPlan, type AgentPlanner, agentPlanners, AgentPlans } from './agent-plan.ts';
export {
  type ChatCommand,
  chatCommands,
  type CommandApprover,
  commandApprovers,
  type EndedRun,
  type RunObserver,
  runObservers,
  type SleepHook,
  sleepHooks,
  type TurnHook,
  turnHooks,
} from './hooks.ts';
export { RunsWorkerModule } from './runs.module.ts';
export { BotControl } from './bot-control.ts';
export { markedConversations, readHistoryMark, removeHistoryMark, writeHistoryMark } from './history-mark.ts';
export { LeasedSandboxes } from './leased-sandboxes.ts';
