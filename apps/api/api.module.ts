import { type DynamicModule, Module } from '@nestjs/common';
import { AccountsApiModule } from '#accounts';
import { ActivityApiModule } from '#activity';
import { ApprovalsApiModule } from '#approvals';
import { BotsApiModule } from '#bots';
import { CatalogApiModule } from '#catalog';
import { ConnectionsApiModule } from '#connections';
import { ConversationsApiModule } from '#conversations';
import { DbModule } from '#db';
import { LeasesModule } from '#leases';
import { ModelsApiModule } from '#models';
import { NoticesApiModule } from '#notices';
import { type Log, PlatformModule, type Settings } from '#platform';
import { QueueModule } from '#queue';
import { UsageApiModule } from '#usage';
import { ToolsetsApiModule } from '#toolsets';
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
        LeasesModule,
        // Features
        AccountsApiModule,
        BotsApiModule,
        ActivityApiModule,
        ApprovalsApiModule,
        NoticesApiModule,
        CatalogApiModule,
        ConnectionsApiModule,
        ConversationsApiModule,
        ModelsApiModule,
        UsageApiModule,
        ToolsetsApiModule,
      ],
    };
  }
}
