import { Module } from '@nestjs/common';
import { ActivityModule } from '#activity';
import { ApprovalsModule, ApprovalsWorkerModule } from '#approvals';
import { BotsModule } from '#bots';
import { ConnectionsWorkerModule } from '#connections';
import { NoticesModule } from '#notices';
import { OutdatedCallSweep, ToolDecisions } from './basis.ts';
import { LateCalls } from './late-calls.ts';
import { ToolPinning } from './pins.ts';
import { PolicyGate } from './policy-gate.ts';
import { PolicyController } from './policy.controller.ts';
import { PolicyService } from './policy.service.ts';
import { InboxElicitor, SignInWatch } from './server-requests.ts';
import { ToolFacts } from './tool-facts.ts';
import { CutOffWriteNotes, CutOffWriteSweep, WriteLedger } from './write-ledger.ts';

@Module({
  imports: [ApprovalsModule, BotsModule, NoticesModule],
  controllers: [PolicyController],
  providers: [PolicyService, ToolDecisions, ToolFacts],
})
export class PoliciesApiModule {}

@Module({
  imports: [ActivityModule, ApprovalsModule, ApprovalsWorkerModule, ConnectionsWorkerModule, NoticesModule],
  providers: [
    CutOffWriteNotes,
    CutOffWriteSweep,
    InboxElicitor,
    LateCalls,
    OutdatedCallSweep,
    PolicyGate,
    SignInWatch,
    ToolDecisions,
    ToolFacts,
    ToolPinning,
    WriteLedger,
  ],
})
export class PoliciesWorkerModule {}
