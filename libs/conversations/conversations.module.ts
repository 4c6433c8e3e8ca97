import { Module } from '@nestjs/common';
import { AttachmentController } from './attachment.controller.ts';
import { AttachmentService } from './attachment.service.ts';
import { ConversationFeed } from './conversation-feed.ts';
import { ConversationWatcher } from './conversation-watcher.ts';
import { AttachmentAccess, ConversationAccess, RunAccess } from './conversation.access.ts';
import { ConversationController } from './conversation.controller.ts';
import { ConversationService } from './conversation.service.ts';
import { RunQueue } from './run-queue.ts';
import { RunController } from './run.controller.ts';
import { RunService } from './run.service.ts';

const services = [
  AttachmentService,
  ConversationFeed,
  ConversationService,
  ConversationWatcher,
  RunQueue,
  RunService,
];

@Module({ providers: services, exports: services })
export class ConversationsModule {}

@Module({
  imports: [ConversationsModule],
  controllers: [ConversationController, RunController, AttachmentController],
  providers: [ConversationAccess, RunAccess, AttachmentAccess],
})
export class ConversationsApiModule {}
