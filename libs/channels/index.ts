export { ChannelsApiModule, ChannelsModule, ChannelsWorkerModule } from './channels.module.ts';
export { chatsOfConversations, listChats, resolveTarget } from './chat-directory.ts';
export { type ChatFile, ChatOutbox, type ChatPost, type Delivery } from './outbox.ts';
export { isVoiceNote } from './voice-notes.ts';
