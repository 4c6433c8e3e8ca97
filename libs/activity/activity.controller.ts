import { Controller, Get, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { ActivityEntry, ActivityFilter, ActivityQuery } from '#contracts/activity';
import { pageOf } from '#contracts/common';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsStream, sendDownload } from '#http';
import { ActivityService } from './activity.service.ts';

@Controller('api/workspaces/:workspaceId/activity')
export class ActivityController {
  constructor(private readonly activity: ActivityService) {}

  @Get()
  @Requires('activity:read')
  @Returns(pageOf(ActivityEntry))
  list(
    @CurrentMember() member: Member,
    @Query({ schema: ActivityQuery }) query: ActivityQuery,
  ): Promise<Page<ActivityEntry>> {
    return this.activity.list(member, query);
  }

  @Get('export')
  @Requires('activity:read')
  @ReturnsStream('text/csv', 'Every entry that matches, newest first.')
  export(
    @CurrentMember() member: Member,
    @Query({ schema: ActivityFilter }) filter: ActivityFilter,
    @Res() response: Response,
  ): Promise<void> {
    const content = this.activity.exportCsv(member, filter);
    return sendDownload(response, { name: 'activity.csv', mimeType: 'text/csv', content });
  }
}
