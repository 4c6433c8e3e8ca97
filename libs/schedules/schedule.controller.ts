import {
  Body,
  Controller,
  createParamDecorator,
  Delete,
  Get,
  Param,
  Patch,
  Post,
  Put,
  Query,
} from '@nestjs/common';
import { listOf, pageOf, PageQuery } from '#contracts/common';
import {
  Firing,
  NewSchedule,
  PreviewQuery,
  Schedule,
  ScheduleChange,
  ScheduleChoices,
  SchedulePreview,
  ScheduleQuery,
  ScheduleResult,
} from '#contracts/schedules';
import { Cap, CapState } from '#contracts/usage';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing, type RoostRequest } from '#http';
import { RecentResults } from './recent-results.ts';
import type { ScheduleRef } from './schedule-row.ts';
import { ScheduleService } from './schedule.service.ts';

@Controller('api/workspaces/:workspaceId')
export class SchedulesController {
  constructor(
    private readonly schedules: ScheduleService,
    private readonly results: RecentResults,
  ) {}

  @Get('schedules')
  @Requires('schedules:read')
  @Returns(pageOf(Schedule))
  list(
    @CurrentMember() member: Member,
    @Query({ schema: ScheduleQuery }) query: ScheduleQuery,
  ): Promise<Page<Schedule>> {
    return this.schedules.list(member, query);
  }

  @Get('upcoming-schedules')
  @Requires('schedules:read')
  @Returns(listOf(Schedule))
  upcoming(@CurrentMember() member: Member): Promise<{ items: Schedule[] }> {
    return this.schedules.upcoming(member);
  }

  /** It quotes results, so it needs the right to read conversations. */
  @Get('schedule-results')
  @Requires('conversations:read')
  @Returns(listOf(ScheduleResult))
  recentResults(@CurrentMember() member: Member): Promise<{ items: ScheduleResult[] }> {
    return this.results.list(member);
  }

  @Post('bots/:botId/schedules')
  @Requires('schedules:write', { owner: 'botId' })
  @Returns(Schedule, 201)
  create(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Body({ schema: NewSchedule }) draft: NewSchedule,
  ): Promise<Schedule> {
    return this.schedules.create({ workspaceId, botId }, draft);
  }

  @Get('bots/:botId/schedules/preview')
  @Requires('schedules:read', { owner: 'botId' })
  @Returns(SchedulePreview)
  preview(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Query({ schema: PreviewQuery }) query: PreviewQuery,
  ): Promise<SchedulePreview> {
    return this.schedules.preview({ workspaceId, botId }, query);
  }

  @Get('bots/:botId/schedules/choices')
  @Requires('schedules:read', { owner: 'botId' })
  @Returns(ScheduleChoices)
  choices(@CurrentMember() { workspaceId }: Member, @Param('botId') botId: string): Promise<ScheduleChoices> {
    return this.schedules.choices({ workspaceId, botId });
  }
}

const Named = createParamDecorator((_: unknown, context) => {
  const { workspaceId, scheduleId } = context.switchToHttp().getRequest<RoostRequest>().params;
  return { workspaceId, id: scheduleId };
});

@Controller('api/workspaces/:workspaceId/schedules/:scheduleId')
export class ScheduleController {
  constructor(private readonly schedules: ScheduleService) {}

  @Get()
  @Requires('schedules:read')
  @Returns(Schedule)
  show(@Named() schedule: ScheduleRef): Promise<Schedule> {
    return this.schedules.show(schedule);
  }

  @Patch()
  @Requires('schedules:write')
  @Returns(Schedule)
  change(
    @Named() schedule: ScheduleRef,
    @Body({ schema: ScheduleChange }) change: ScheduleChange,
  ): Promise<Schedule> {
    return this.schedules.change(schedule, change);
  }

  @Delete()
  @Requires('schedules:write')
  @ReturnsNothing()
  remove(@Named() schedule: ScheduleRef): Promise<void> {
    return this.schedules.remove(schedule);
  }

  @Post('pause')
  @Requires('schedules:write')
  @Returns(Schedule)
  pause(@Named() schedule: ScheduleRef): Promise<Schedule> {
    return this.schedules.pause(schedule);
  }

  @Post('resume')
  @Requires('schedules:write')
  @Returns(Schedule)
  resume(@Named() schedule: ScheduleRef): Promise<Schedule> {
    return this.schedules.resume(schedule);
  }

  @Post('run')
  @Requires('schedules:write')
  @Returns(Firing, 202)
  runNow(@Named() schedule: ScheduleRef): Promise<Firing> {
    return this.schedules.runNow(schedule);
  }

  @Post('address')
  @Requires('schedules:write')
  @Returns(Schedule)
  replaceAddress(@Named() schedule: ScheduleRef): Promise<Schedule> {
    return this.schedules.replaceAddress(schedule);
  }

  /** It quotes results, so it needs the right to read conversations. */
  @Get('history')
  @Requires('conversations:read')
  @Returns(pageOf(Firing))
  history(
    @Named() schedule: ScheduleRef,
    @Query({ schema: PageQuery }) page: PageQuery,
  ): Promise<Page<Firing>> {
    return this.schedules.history(schedule, page);
  }

  @Get('cap')
  @Requires('usage:read')
  @Returns(CapState)
  readCap(@Named() schedule: ScheduleRef): Promise<CapState> {
    return this.schedules.readCap(schedule);
  }

  @Put('cap')
  @Requires('schedules:write')
  @Returns(CapState)
  setCap(@Named() schedule: ScheduleRef, @Body({ schema: Cap }) cap: Cap): Promise<CapState> {
    return this.schedules.setCap(schedule, cap);
  }

  @Delete('cap')
  @Requires('schedules:write')
  @ReturnsNothing()
  clearCap(@Named() schedule: ScheduleRef): Promise<void> {
    return this.schedules.clearCap(schedule);
  }
}
