import { Module } from '@nestjs/common';
import { ConversationsModule } from '#conversations';
import { ChatThreads } from './chat-threads.ts';
import { ChatOutbox } from './outbox.ts';

const services = [ChatOutbox, ChatThreads];

@Module({ imports: [ConversationsModule], providers: services, exports: services })
export class ChannelsModule {}
