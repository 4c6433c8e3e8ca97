import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { pageOf, PageQuery } from '#contracts/common';
import { NewMessage, Run } from '#contracts/conversations';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { RunService } from './run.service.ts';

@Controller('api/workspaces/:workspaceId')
export class RunController {
  constructor(private readonly runs: RunService) {}

  @Post('conversations/:conversationId/runs')
  @Requires('conversations:write')
  @Returns(Run, 201)
  send(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
    @Body({ schema: NewMessage }) message: NewMessage,
  ): Promise<Run> {
    return this.runs.send(member, id, message);
  }

  @Get('conversations/:conversationId/runs')
  @Requires('conversations:read')
  @Returns(pageOf(Run))
  list(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
    @Query({ schema: PageQuery }) page: PageQuery,
  ): Promise<Page<Run>> {
    return this.runs.list(member, id, page);
  }

  @Get('runs/:runId')
  @Requires('conversations:read')
  @Returns(Run)
  show(@CurrentMember() member: Member, @Param('runId') id: string): Promise<Run> {
    return this.runs.show(member, id);
  }

  @Post('runs/:runId/stop')
  @Requires('conversations:write')
  @ReturnsNothing()
  stop(@CurrentMember() member: Member, @Param('runId') id: string): Promise<void> {
    return this.runs.stop(member, id);
  }
}
