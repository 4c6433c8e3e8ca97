import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query } from '@nestjs/common';
import { Bot, BotChange, BotShare, NewBot } from '#contracts/bots';
import { listOf, pageOf, PageQuery } from '#contracts/common';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { BotShareService } from './bot-share.service.ts';
import { BotService } from './bot.service.ts';

@Controller('api/workspaces/:workspaceId/bots')
export class BotController {
  constructor(
    private readonly bots: BotService,
    private readonly shares: BotShareService,
  ) {}

  @Get()
  @Requires('bots:read')
  @Returns(pageOf(Bot))
  list(@CurrentMember() member: Member, @Query({ schema: PageQuery }) page: PageQuery): Promise<Page<Bot>> {
    return this.bots.list(member, page);
  }

  @Post()
  @Requires('bots:write')
  @Returns(Bot, 201)
  create(@CurrentMember() member: Member, @Body({ schema: NewBot }) bot: NewBot): Promise<Bot> {
    return this.bots.create(member, bot);
  }

  @Get(':botId')
  @Requires('bots:read')
  @Returns(Bot)
  show(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<Bot> {
    return this.bots.show(member, botId);
  }

  @Patch(':botId')
  @Requires('bots:write', { owner: 'botId' })
  @Returns(Bot)
  change(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Body({ schema: BotChange }) change: BotChange,
  ): Promise<Bot> {
    return this.bots.change(member, botId, change);
  }

  @Delete(':botId')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  delete(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<void> {
    return this.bots.delete(member, botId);
  }

  @Post(':botId/sleep')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  sleep(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<void> {
    return this.bots.sleep(member, botId);
  }

  @Get(':botId/shares')
  @Requires('bots:read')
  @Returns(listOf(BotShare))
  listShares(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<{ items: BotShare[] }> {
    return this.shares.list(member, botId);
  }

  @Put(':botId/shares/:userId')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  share(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Param('userId') userId: string,
  ): Promise<void> {
    return this.shares.share(member, botId, userId);
  }

  @Delete(':botId/shares/:userId')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  unshare(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Param('userId') userId: string,
  ): Promise<void> {
    return this.shares.unshare(member, botId, userId);
  }
}
