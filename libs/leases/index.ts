export { type BotCallHandler, botCallHandlers, defineBotCall } from './bot-call.ts';
export { BotLink } from './bot-link.ts';
export { type BotRef, botRefSchema, HeldBot, leaseLost } from './held-bot.ts';
export { type LeaseHook, leaseHooks, Leases } from './leases.ts';
export { LeasesModule, LeasesWorkerModule } from './leases.module.ts';
export { placeBot } from './placement.ts';
export {
  type ShutdownStep,
  shutdownSteps,
  type WorkerLoad,
  workerLoads,
  WorkerPresence,
} from './worker-presence.ts';
export { WorkerIdentity } from './worker-identity.ts';
export { type BotStreamHandler, botStreamHandlers, defineBotStream } from './bot-stream.ts';
export { refuseBarred } from './bar.ts';
export { handleBotCall } from './handle-bot-call.ts';
