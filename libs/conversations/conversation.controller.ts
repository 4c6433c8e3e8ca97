import { Body, Controller, Delete, Get, Param, Patch, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { pageOf } from '#contracts/common';
import {
  Conversation,
  ConversationChange,
  type ConversationEvent,
  ConversationQuery,
  NewConversation,
} from '#contracts/conversations';
import type { Page } from '#db';
import {
  CurrentMember,
  EventStream,
  type Member,
  Requires,
  Returns,
  ReturnsNothing,
  ReturnsStream,
} from '#http';
import { ConversationWatcher } from './conversation-watcher.ts';
import { ConversationService } from './conversation.service.ts';

@Controller('api/workspaces/:workspaceId')
export class ConversationController {
  constructor(
    private readonly conversations: ConversationService,
    private readonly watcher: ConversationWatcher,
  ) {}

  @Get('bots/:botId/conversations')
  @Requires('conversations:read')
  @Returns(pageOf(Conversation))
  list(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Query({ schema: ConversationQuery }) query: ConversationQuery,
  ): Promise<Page<Conversation>> {
    return this.conversations.list(member, botId, query);
  }

  @Post('bots/:botId/conversations')
  @Requires('conversations:write')
  @Returns(Conversation, 201)
  start(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Body({ schema: NewConversation }) body: NewConversation,
  ): Promise<Conversation> {
    return this.conversations.start(member, botId, body.title);
  }

  @Get('conversations/:conversationId')
  @Requires('conversations:read')
  @Returns(Conversation)
  show(@CurrentMember() member: Member, @Param('conversationId') id: string): Promise<Conversation> {
    return this.conversations.show(member, id);
  }

  @Patch('conversations/:conversationId')
  @Requires('conversations:write')
  @Returns(Conversation)
  rename(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
    @Body({ schema: ConversationChange }) change: ConversationChange,
  ): Promise<Conversation> {
    return this.conversations.rename(member, id, change.title);
  }

  @Delete('conversations/:conversationId')
  @Requires('conversations:write')
  @ReturnsNothing()
  delete(@CurrentMember() member: Member, @Param('conversationId') id: string): Promise<void> {
    return this.conversations.delete(member, id);
  }

  @Get('conversations/:conversationId/events')
  @Requires('conversations:read')
  @ReturnsStream('text/event-stream', 'A snapshot, then each change. See "Streams" in docs/api.md.')
  watch(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
    @Res() response: Response,
  ): Promise<void> {
    return this.watcher.watch(member.workspaceId, id, new EventStream<ConversationEvent>(response));
  }
}
