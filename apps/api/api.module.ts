import { type DynamicModule, Module } from '@nestjs/common';
import { AccountsApiModule } from '#accounts';
import { ActivityApiModule } from '#activity';
import { AdminApiModule } from '#admin';
import { AppConnectionsApiModule } from '#app-connections';
import { ApprovalsApiModule } from '#approvals';
import { BotsApiModule } from '#bots';
import { BridgeApiModule } from '#bridge';
import { CatalogApiModule } from '#catalog';
import { ChannelsApiModule } from '#channels';
import { ConnectionsApiModule } from '#connections';
import { ConversationsApiModule } from '#conversations';
import { DbModule } from '#db';
import { HomesApiModule } from '#homes';
import { LeasesModule } from '#leases';
import { MetricsApiModule } from '#metrics';
import { ModelsApiModule } from '#models';
import { NetworkRulesApiModule } from '#network-rules';
import { NoticesApiModule } from '#notices';
import { type Log, PlatformModule, type Settings } from '#platform';
import { PoliciesApiModule } from '#policies';
import { QueueModule } from '#queue';
import { QuotasApiModule } from '#quotas';
import { SchedulesApiModule } from '#schedules';
import { SsoApiModule } from '#sso';
import { UsageApiModule } from '#usage';
import { ToolsetsApiModule } from '#toolsets';
import { TransferApiModule } from '#transfer';
import { SshApiModule } from '#ssh';
import { SkillsApiModule } from '#skills';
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
        MetricsApiModule,
        QuotasApiModule,
        // Features
        AccountsApiModule,
        BotsApiModule,
        BridgeApiModule,
        ChannelsApiModule,
        NetworkRulesApiModule,
        PoliciesApiModule,
        ActivityApiModule,
        AdminApiModule,
        ApprovalsApiModule,
        NoticesApiModule,
        AppConnectionsApiModule,
        CatalogApiModule,
        HomesApiModule,
        TransferApiModule,
        ConnectionsApiModule,
        ConversationsApiModule,
        ModelsApiModule,
        SchedulesApiModule,
        SsoApiModule,
        UsageApiModule,
        ToolsetsApiModule,
        SshApiModule,
        SkillsApiModule,
      ],
    };
  }
}
