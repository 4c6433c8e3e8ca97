import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { listOf, pageOf } from '#contracts/common';
import { ChangeQuery, FileDiff, HomeChange, Storage, Undo } from '#contracts/homes';
import type { Page } from '#db';
import { CurrentBot, Requires, Returns, ReturnsNothing } from '#http';
import { BotLink, type BotRef } from '#leases';
import { restoreBefore, saveHome, showChange, SLOW_CALL_MS, undoChange } from './home-calls.ts';
import { TimelineService } from './timeline.service.ts';

const OWNER = { owner: 'botId' };
const CATCH_UP_MS = 3000;

@Controller('api/workspaces/:workspaceId/bots/:botId')
export class TimelineController {
  constructor(
    private readonly timeline: TimelineService,
    private readonly link: BotLink,
  ) {}

  @Get('storage')
  @Requires('files:read', OWNER)
  @Returns(Storage)
  storage(@CurrentBot() bot: BotRef): Promise<Storage> {
    return this.timeline.storage(bot);
  }

  @Get('changes')
  @Requires('files:read', OWNER)
  @Returns(pageOf(HomeChange))
  async list(
    @CurrentBot() bot: BotRef,
    @Query({ schema: ChangeQuery }) query: ChangeQuery,
  ): Promise<Page<HomeChange>> {
    // A run that has just ended should be there. If saving is slow or fails, the rest is still worth showing.
    if (!query.cursor) await this.link.callIfHeld(bot, saveHome, null, CATCH_UP_MS).catch(() => {});
    return this.timeline.list(bot, query);
  }

  @Get('changes/:changeId/diff')
  @Requires('files:read', OWNER)
  @Returns(listOf(FileDiff))
  async diff(@CurrentBot() bot: BotRef, @Param('changeId') changeId: string): Promise<{ items: FileDiff[] }> {
    return { items: await this.link.call(bot, showChange, { changeId }) };
  }

  @Post('changes/:changeId/undo')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  async undo(
    @CurrentBot() bot: BotRef,
    @Param('changeId') changeId: string,
    @Body({ schema: Undo }) undo: Undo,
  ): Promise<void> {
    await this.link.call(bot, undoChange, { ...undo, changeId }, SLOW_CALL_MS);
  }

  @Post('changes/:changeId/restore')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  async restore(@CurrentBot() bot: BotRef, @Param('changeId') changeId: string): Promise<void> {
    await this.link.call(bot, restoreBefore, { changeId }, SLOW_CALL_MS);
  }
}
