export type { HermesAgent, PromptInput, PromptResult } from './agent.ts';
export { defuse } from './defuse.ts';
export type { HermesLog } from './hermes-process.ts';
export type { BotHome } from './home.ts';
export { HermesHost, type HostOptions, type WakeRequest } from './host.ts';
export { HELPER_PORT, HELPER_URL, isTurnRequest, SANDBOX_HERMES_DIR, SANDBOX_WORK_DIR } from './layout.ts';
export { type AgentSettings, DEFAULT_TOOLSETS, MIN_CONTEXT_LENGTH } from './settings.ts';
export type { AgentEvent, PermissionRequest, TurnHandlers } from './turn.ts';
