import { type DynamicModule, Module } from '@nestjs/common';
import { ActivityWorkerModule } from '#activity';
import { AdminModule } from '#admin';
import { ApprovalsWorkerModule } from '#approvals';
import { AppConnectionsWorkerModule } from '#app-connections';
import { BotsWorkerModule } from '#bots';
import { BridgeWorkerModule } from '#bridge';
import { CatalogWorkerModule } from '#catalog';
import { ChannelsWorkerModule } from '#channels';
import { ConnectionsWorkerModule } from '#connections';
import { DbModule } from '#db';
import { HomesWorkerModule } from '#homes';
import { LeasesModule, LeasesWorkerModule, type WorkerIdentity } from '#leases';
import { MetricsModule } from '#metrics';
import { ModelsWorkerModule } from '#models';
import { NetworkRulesWorkerModule } from '#network-rules';
import { NoticesWorkerModule } from '#notices';
import { type Log, PlatformModule, type Settings } from '#platform';
import { PoliciesWorkerModule } from '#policies';
import { QueueModule, QueueWorkerModule } from '#queue';
import { QuotasModule } from '#quotas';
import { RunsWorkerModule } from '#runs';
import { ToolsetsWorkerModule } from '#toolsets';
import { SchedulesWorkerModule } from '#schedules';
import { TransferWorkerModule } from '#transfer';
import { SshWorkerModule } from '#ssh';
import { SkillsWorkerModule } from '#skills';

@Module({})
export class WorkerModule {
  static for(settings: Settings, log: Log, identity: WorkerIdentity): DynamicModule {
    return {
      module: WorkerModule,
      imports: [
        // Foundations
        PlatformModule.for(settings, log),
        DbModule,
        QueueModule,
        QueueWorkerModule.for(identity.id),
        LeasesModule,
        LeasesWorkerModule.for(identity),
        MetricsModule,
        QuotasModule,
        // Features
        BotsWorkerModule,
        BridgeWorkerModule,
        NetworkRulesWorkerModule,
        PoliciesWorkerModule,
        ActivityWorkerModule,
        AdminModule,
        ApprovalsWorkerModule,
        NoticesWorkerModule,
        RunsWorkerModule,
        ChannelsWorkerModule,
        ConnectionsWorkerModule,
        AppConnectionsWorkerModule,
        CatalogWorkerModule,
        HomesWorkerModule,
        TransferWorkerModule,
        ModelsWorkerModule,
        ToolsetsWorkerModule,
        SchedulesWorkerModule,
        SshWorkerModule,
        SkillsWorkerModule,
      ],
    };
  }
}
