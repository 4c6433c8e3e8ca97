export { AttachmentService } from './attachment.service.ts';
export { ConversationFeed } from './conversation-feed.ts';
export { ConversationService } from './conversation.service.ts';
export { ConversationsApiModule, ConversationsModule } from './conversations.module.ts';
export { type MessageCheck, messageChecks, type NewRun, RunQueue, type Submitted } from './run-queue.ts';
export { loadRuns, toRun } from './run-view.ts';
export { indexWords } from './search.ts';
export { flushRuns, runBot } from './worker-requests.ts';
