import { Module } from '@nestjs/common';
import { ActivityModule } from '#activity';
import { BotsModule } from '#bots';
import { ConversationsModule } from '#conversations';
import { NoticesModule } from '#notices';
import { ApprovalDesk } from './approval-desk.ts';
import { ApprovalController, PauseController } from './approval.controller.ts';
import { Approvals } from './approvals.ts';
import { AskOwnerTool, DangerousCommands, StoppedRunRequests } from './bot-requests.ts';
import { ApprovalAccess, ApprovalInbox } from './inbox.ts';
import {
  ApprovalSweep,
  LateSettlement,
  SettleHandler,
  SettleJob,
  SettlementDrain,
} from './late-settlement.ts';
import { PauseCheck, PauseSwitch } from './pause.ts';
import { RequestStore } from './request-store.ts';

@Module({
  imports: [ActivityModule, BotsModule, ConversationsModule, NoticesModule],
  providers: [ApprovalInbox, Approvals, PauseCheck, PauseSwitch],
  exports: [ApprovalInbox, Approvals, PauseSwitch],
})
export class ApprovalsModule {}

@Module({
  imports: [ApprovalsModule],
  controllers: [ApprovalController, PauseController],
  providers: [ApprovalAccess],
})
export class ApprovalsApiModule {}

@Module({
  imports: [ActivityModule, ApprovalsModule, ConversationsModule, NoticesModule],
  providers: [
    ApprovalDesk,
    ApprovalSweep,
    AskOwnerTool,
    DangerousCommands,
    LateSettlement,
    RequestStore,
    SettleHandler,
    SettleJob,
    SettlementDrain,
    StoppedRunRequests,
  ],
  exports: [ApprovalDesk],
})
export class ApprovalsWorkerModule {}
