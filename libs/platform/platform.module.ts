import { type DynamicModule, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { Guard } from '#net';
import { Clock } from './clock.ts';
import { Extensions } from './extensions.ts';
import { Log } from './log.ts';
import { createGuard } from './outbound.ts';
import { SecretBox } from './secret-box.ts';
import { Settings } from './settings.ts';

@Module({})
export class PlatformModule {
  static for(settings: Settings, log: Log): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Guard, useFactory: () => createGuard(settings) },
      Clock,
      Extensions,
      SecretBox,
    ];
    return {
      module: PlatformModule,
      global: true,
      imports: [DiscoveryModule],
      providers,
      exports: providers,
    };
  }
}
