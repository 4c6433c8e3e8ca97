export { BotSandboxes, type OpenTools, type Program } from './bot-sandboxes.ts';
export { SpeechToText } from './speech-to-text.ts';
export { ToolsetsApiModule, ToolsetsWorkerModule } from './toolsets.module.ts';
