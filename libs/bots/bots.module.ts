import { Module } from '@nestjs/common';
import { AccountsModule } from '#accounts';
import { BotChanges, ChangeListener } from './bot-changes.ts';
import { BotDeparture } from './bot-departure.ts';
import { BotErasure, ErasureSweep } from './bot-erasure.ts';
import { BotShareService } from './bot-share.service.ts';
import { BotTemplateController } from './bot-template.controller.ts';
import { BotAccess } from './bot.access.ts';
import { BotController } from './bot.controller.ts';
import { BotService } from './bot.service.ts';
import {
  DeletedWorkspaceSweep,
  WorkspaceDeletion,
  WorkspaceDeletionController,
} from './workspace-deletion.ts';

@Module({ providers: [BotChanges, BotService], exports: [BotChanges, BotService] })
export class BotsModule {}

@Module({
  imports: [AccountsModule, BotsModule],
  controllers: [BotController, BotTemplateController, WorkspaceDeletionController],
  providers: [BotAccess, BotDeparture, BotShareService, WorkspaceDeletion],
})
export class BotsApiModule {}

@Module({ providers: [ChangeListener, BotErasure, ErasureSweep, DeletedWorkspaceSweep] })
export class BotsWorkerModule {}
