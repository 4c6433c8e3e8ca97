import { type DynamicModule, Module } from '@nestjs/common';
import { DbModule } from '#db';
import { type Log, PlatformModule, type Settings } from '#platform';
import { QueueModule } from '#queue';
import { HealthController } from './health.controller.ts';

@Module({ controllers: [HealthController] })
export class ApiModule {
  static for(settings: Settings, log: Log): DynamicModule {
    return {
      module: ApiModule,
      imports: [
        // Foundations
        PlatformModule.for(settings, log),
        DbModule,
        QueueModule,
        // Features
      ],
    };
  }
}
