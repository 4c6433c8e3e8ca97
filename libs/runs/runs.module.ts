import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { ConversationsModule } from '#conversations';
import { HelperModule } from '#helper';
import { HermesHost } from '#hermes';
import { AgentPlans } from './agent-plan.ts';
import { AgentPool, IdleSweep } from './agent-pool.ts';
import { BotControl, FlushHandler, HomeEraser, RunDrain, SleepHandler } from './bot-control.ts';
import { hermesHostProvider } from './hermes-host.provider.ts';
import { LeasedSandboxes } from './leased-sandboxes.ts';
import { OpenRunSweep } from './open-run-sweep.ts';
import { OverflowSweep } from './overflow-sweep.ts';
import { PromptBuilder } from './prompt-builder.ts';
import { ReplyFiles } from './reply-files.ts';
import { RunDispatcher } from './run-dispatcher.ts';
import { RunEnding } from './run-ending.ts';
import { RunBotHandler } from './run-intake.ts';
import { SendFileTool } from './send-file.tool.ts';
import { UnreadyBots } from './unready-bots.ts';
import { TurnRunner } from './turn-runner.ts';

@Module({
  imports: [ConversationsModule, HelperModule],
  providers: [
    hermesHostProvider,
    AgentPlans,
    AgentPool,
    BotControl,
    FlushHandler,
    HomeEraser,
    IdleSweep,
    LeasedSandboxes,
    OpenRunSweep,
    OverflowSweep,
    PromptBuilder,
    ReplyFiles,
    RunBotHandler,
    RunDispatcher,
    RunDrain,
    RunEnding,
    SendFileTool,
    SleepHandler,
    TurnRunner,
    UnreadyBots,
  ],
  exports: [HermesHost, AgentPlans, AgentPool, BotControl, LeasedSandboxes],
})
export class RunsWorkerModule implements OnApplicationShutdown {
  constructor(private readonly host: HermesHost) {}

  onApplicationShutdown(): Promise<void> {
    return this.host.close();
  }
}
