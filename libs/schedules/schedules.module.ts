import { Module } from '@nestjs/common';
import { AppConnectionsWorkerModule } from '#app-connections';
import { ApprovalsWorkerModule } from '#approvals';
import { ChannelsModule } from '#channels';
import { ConnectionsWorkerModule } from '#connections';
import { ConversationsModule } from '#conversations';
import { NoticesModule } from '#notices';
import { RunsWorkerModule } from '#runs';
import { UsageModule } from '#usage';
import { Alarms } from './alarms.ts';
import { Firings } from './firings.ts';
import { RecentResults } from './recent-results.ts';
import { ScheduleDeactivation } from './schedule-deactivation.ts';
import { ScheduleEditor } from './schedule-editor.ts';
import { ScheduleNotices } from './schedule-notices.ts';
import { NamesInReports, ScheduleAccess } from './schedule.access.ts';
import { ScheduleController, SchedulesController } from './schedule.controller.ts';
import { ScheduleService } from './schedule.service.ts';
import { MailWatch } from './triggers/mail-watch.ts';
import { WebhookIntake } from './triggers/webhook-intake.ts';
import { WebhookController } from './triggers/webhook.controller.ts';
import { DueHandler, ScheduleSweep } from './worker/clockwork.ts';
import { CronjobChanges } from './worker/cronjob-changes.ts';
import { CronjobTool } from './worker/cronjob.tool.ts';
import { FollowUp } from './worker/follow-up.ts';
import { Preflight } from './worker/preflight.ts';
import { ResultPost } from './worker/result-post.ts';
import { SchedulesPart } from './worker/schedules.part.ts';

const services = [Alarms, Firings, ScheduleEditor, ScheduleNotices];

@Module({
  imports: [ConversationsModule, NoticesModule, UsageModule],
  providers: services,
  exports: services,
})
export class SchedulesModule {}

@Module({
  imports: [SchedulesModule, UsageModule],
  controllers: [SchedulesController, ScheduleController, WebhookController],
  providers: [
    NamesInReports,
    RecentResults,
    ScheduleAccess,
    ScheduleDeactivation,
    ScheduleService,
    WebhookIntake,
  ],
})
export class SchedulesApiModule {}

@Module({
  imports: [
    AppConnectionsWorkerModule,
    ApprovalsWorkerModule,
    ChannelsModule,
    ConnectionsWorkerModule,
    ConversationsModule,
    RunsWorkerModule,
    SchedulesModule,
  ],
  providers: [
    CronjobChanges,
    CronjobTool,
    DueHandler,
    FollowUp,
    MailWatch,
    Preflight,
    ResultPost,
    SchedulesPart,
    ScheduleSweep,
  ],
})
export class SchedulesWorkerModule {}
