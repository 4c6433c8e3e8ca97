export { relationToBot } from './bot.access.ts';
export { forgetConversation, sleepBot } from './bot-calls.ts';
export { BotChanges } from './bot-changes.ts';
export { type BotEraser, botErasers } from './bot-erasure.ts';
export { type BotCheck, botChecks, BotService } from './bot.service.ts';
export { type UnshareHook, unshareHooks } from './bot-share.service.ts';
export { BotsApiModule, BotsModule, BotsWorkerModule } from './bots.module.ts';
