import { Module } from '@nestjs/common';
import { BotChanges, ChangeListener } from './bot-changes.ts';
import { BotDeparture } from './bot-departure.ts';
import { BotErasure, ErasureSweep } from './bot-erasure.ts';
import { BotShareService } from './bot-share.service.ts';
import { BotAccess } from './bot.access.ts';
import { BotController } from './bot.controller.ts';
import { BotService } from './bot.service.ts';

@Module({ providers: [BotChanges, BotService], exports: [BotChanges, BotService] })
export class BotsModule {}

@Module({
  imports: [BotsModule],
  controllers: [BotController],
  providers: [BotAccess, BotDeparture, BotShareService],
})
export class BotsApiModule {}

@Module({ providers: [ChangeListener, BotErasure, ErasureSweep] })
export class BotsWorkerModule {}
