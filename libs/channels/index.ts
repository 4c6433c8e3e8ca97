export { ChannelsApiModule, ChannelsModule, ChannelsWorkerModule } from './channels.module.ts';
export { chatsOfConversations, type ConversationChat, listChats, resolveTarget } from './chat-directory.ts';
export { type ChatFile, ChatOutbox, type ChatPost, type Delivery, type Posted } from './outbox.ts';
