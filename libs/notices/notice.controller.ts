import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query } from '@nestjs/common';
import {
  NewWebhook,
  NoticePage,
  NoticeQuery,
  NoticeSettings,
  NoticeSettingsChange,
  WebhookSecret,
} from '#contracts/notices';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { NoticeService } from './notice.service.ts';
import { Webhooks } from './webhooks.ts';

@Controller('api/workspaces/:workspaceId')
export class NoticeController {
  constructor(
    private readonly notices: NoticeService,
    private readonly webhooks: Webhooks,
  ) {}

  @Get('notices')
  @Requires('approvals:read')
  @Returns(NoticePage)
  list(
    @CurrentMember() member: Member,
    @Query({ schema: NoticeQuery }) query: NoticeQuery,
  ): Promise<NoticePage> {
    return this.notices.list(member, query);
  }

  @Post('notices/read')
  @Requires('approvals:decide')
  @ReturnsNothing()
  markRead(@CurrentMember() member: Member): Promise<void> {
    return this.notices.markRead(member);
  }

  @Delete('notices/:noticeId')
  @Requires('approvals:decide')
  @ReturnsNothing()
  dismiss(@CurrentMember() member: Member, @Param('noticeId') id: string): Promise<void> {
    return this.notices.dismiss(member, id);
  }

  @Get('notice-settings')
  @Requires('account:read')
  @Returns(NoticeSettings)
  settings(@CurrentMember() member: Member): Promise<NoticeSettings> {
    return this.notices.settings(member);
  }

  @Patch('notice-settings')
  @Requires('account:write')
  @ReturnsNothing()
  changeSettings(
    @CurrentMember() member: Member,
    @Body({ schema: NoticeSettingsChange }) change: NoticeSettingsChange,
  ): Promise<void> {
    return this.notices.changeSettings(member, change);
  }

  @Put('notice-settings/webhook')
  @Requires('account:write')
  @Returns(WebhookSecret)
  async setWebhook(
    @CurrentMember() member: Member,
    @Body({ schema: NewWebhook }) { url }: NewWebhook,
  ): Promise<WebhookSecret> {
    return { secret: await this.webhooks.set(member, url) };
  }

  @Delete('notice-settings/webhook')
  @Requires('account:write')
  @ReturnsNothing()
  removeWebhook(@CurrentMember() member: Member): Promise<void> {
    return this.webhooks.remove(member);
  }

  @Post('notice-settings/webhook/test')
  @Requires('account:write')
  @ReturnsNothing()
  testWebhook(@CurrentMember() member: Member): Promise<void> {
    return this.webhooks.test(member);
  }
}
