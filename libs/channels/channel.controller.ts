import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import {
  Channel,
  ChannelChange,
  ChannelGuide,
  ChannelTest,
  NewChannel,
  NewPairing,
  OutboxMessage,
  OutboxQuery,
  Pairing,
} from '#contracts/channels';
import { listOf, pageOf } from '#contracts/common';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { AccountService } from './account.service.ts';
import { ChatService } from './chat.service.ts';

@Controller('api/workspaces/:workspaceId')
export class ChannelController {
  constructor(
    private readonly accounts: AccountService,
    private readonly chats: ChatService,
  ) {}

  @Get('bots/:botId/channel-guides')
  @Requires('channels:read', { owner: 'botId' })
  @Returns(listOf(ChannelGuide))
  guides(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<{ items: ChannelGuide[] }> {
    return this.accounts.guides(member, botId);
  }

  @Get('bots/:botId/channels')
  @Requires('channels:read', { owner: 'botId' })
  @Returns(listOf(Channel))
  list(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<{ items: Channel[] }> {
    return this.accounts.list(member, botId);
  }

  @Post('bots/:botId/channels')
  @Requires('channels:write', { owner: 'botId' })
  @Returns(Channel, 201)
  add(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Body({ schema: NewChannel }) channel: NewChannel,
  ): Promise<Channel> {
    return this.accounts.add(member, botId, channel);
  }

  @Patch('channels/:channelId')
  @Requires('channels:write')
  @Returns(Channel)
  change(
    @CurrentMember() member: Member,
    @Param('channelId') id: string,
    @Body({ schema: ChannelChange }) change: ChannelChange,
  ): Promise<Channel> {
    return this.accounts.change(member, id, change);
  }

  @Delete('channels/:channelId')
  @Requires('channels:write')
  @ReturnsNothing()
  remove(@CurrentMember() member: Member, @Param('channelId') id: string): Promise<void> {
    return this.accounts.remove(member, id);
  }

  @Post('channels/:channelId/test')
  @Requires('channels:write')
  @Returns(ChannelTest)
  test(@CurrentMember() member: Member, @Param('channelId') id: string): Promise<ChannelTest> {
    return this.accounts.test(member, id);
  }

  @Post('channels/:channelId/pairings')
  @Requires('channels:pair')
  @Returns(Pairing, 201)
  pair(
    @CurrentMember() member: Member,
    @Param('channelId') id: string,
    @Body({ schema: NewPairing }) pairing: NewPairing,
  ): Promise<Pairing> {
    return this.chats.pair(member, id, pairing);
  }

  @Post('chats/:chatId/approve')
  @Requires('channels:write')
  @ReturnsNothing()
  approveGroup(@CurrentMember() member: Member, @Param('chatId') id: string): Promise<void> {
    return this.chats.approve(member, id);
  }

  @Delete('chats/:chatId')
  @Requires('channels:write')
  @ReturnsNothing()
  removeChat(@CurrentMember() member: Member, @Param('chatId') id: string): Promise<void> {
    return this.chats.remove(member, id);
  }

  @Get('channels/:channelId/outbox')
  @Requires('conversations:read')
  @Returns(pageOf(OutboxMessage))
  listOutbox(
    @CurrentMember() member: Member,
    @Param('channelId') id: string,
    @Query({ schema: OutboxQuery }) query: OutboxQuery,
  ): Promise<Page<OutboxMessage>> {
    return this.chats.listOutbox(member, id, query);
  }

  @Post('outbox/:outboxMessageId/resend')
  @Requires('channels:write')
  @ReturnsNothing()
  resend(@CurrentMember() member: Member, @Param('outboxMessageId') id: string): Promise<void> {
    return this.chats.resend(member, id);
  }

  @Post('outbox/:outboxMessageId/dismiss')
  @Requires('channels:write')
  @ReturnsNothing()
  dismiss(@CurrentMember() member: Member, @Param('outboxMessageId') id: string): Promise<void> {
    return this.chats.dismiss(member, id);
  }
}
