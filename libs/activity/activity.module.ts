import { Module } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { ActivityController } from './activity.controller.ts';
import { ActivityRetention, ActivityService } from './activity.service.ts';
import { Activity } from './activity.ts';
import { ChangeRecorder } from './change-recorder.ts';
import { OwnToolRecorder } from './own-tool-recorder.ts';

@Module({ providers: [Activity], exports: [Activity] })
export class ActivityModule {}

@Module({
  imports: [ActivityModule],
  controllers: [ActivityController],
  providers: [ActivityService, { provide: APP_INTERCEPTOR, useClass: ChangeRecorder }],
})
export class ActivityApiModule {}

@Module({ imports: [ActivityModule], providers: [ActivityRetention, OwnToolRecorder] })
export class ActivityWorkerModule {}
