import { Module } from '@nestjs/common';
import { ApprovalsModule } from '#approvals';
import { ConversationsModule } from '#conversations';
import { NoticesModule } from '#notices';
import { ToolsetsWorkerModule } from '#toolsets';
import { AccountService } from './account.service.ts';
import { ChannelAccess, ChatAccess, OutboxAccess } from './channel.access.ts';
import { ChannelController } from './channel.controller.ts';
import { ButtonSettlement, ChatNotices } from './chat-notices.ts';
import { ChatThreads } from './chat-threads.ts';
import { ChatService } from './chat.service.ts';
import { AccountLeases } from './listening/account-leases.ts';
import { AccountSessions } from './listening/account-session.ts';
import { Admission } from './listening/admission.ts';
import { Answers } from './listening/answers.ts';
import { Courier } from './listening/courier.ts';
import { Inbox } from './listening/inbox.ts';
import { Listeners } from './listening/listeners.ts';
import { MessageHandler } from './listening/message-handler.ts';
import { ChatOutbox } from './outbox.ts';
import { Platforms } from './platforms.ts';
import { Replies } from './replies.ts';
import { ChatRetention } from './retention.ts';
import { Trouble } from './trouble.ts';
import { VoiceNotes } from './voice-notes.ts';

const services = [ChatOutbox, ChatThreads, Platforms, Trouble];

@Module({
  imports: [ConversationsModule, NoticesModule],
  providers: [...services, ButtonSettlement],
  exports: services,
})
export class ChannelsModule {}

@Module({
  imports: [ChannelsModule],
  controllers: [ChannelController],
  providers: [AccountService, ChatService, ChannelAccess, ChatAccess, OutboxAccess],
})
export class ChannelsApiModule {}

@Module({
  imports: [ApprovalsModule, ChannelsModule, ConversationsModule, ToolsetsWorkerModule],
  providers: [
    AccountLeases,
    AccountSessions,
    Admission,
    Answers,
    ChatNotices,
    ChatRetention,
    Courier,
    Inbox,
    Listeners,
    MessageHandler,
    Replies,
    VoiceNotes,
  ],
})
export class ChannelsWorkerModule {}
