import { type DynamicModule, Global, Module } from '@nestjs/common';
import { BotLink } from './bot-link.ts';
import { InternalServer } from './internal-server.ts';
import { LeaseStore } from './lease-store.ts';
import { Leases } from './leases.ts';
import { WorkerIdentity } from './worker-identity.ts';
import { WorkerPresence } from './worker-presence.ts';

@Global()
@Module({ providers: [BotLink], exports: [BotLink] })
export class LeasesModule {}

@Module({})
export class LeasesWorkerModule {
  static for(identity: WorkerIdentity): DynamicModule {
    return {
      module: LeasesWorkerModule,
      global: true,
      providers: [
        { provide: WorkerIdentity, useValue: identity },
        LeaseStore,
        Leases,
        InternalServer,
        WorkerPresence,
      ],
      exports: [WorkerIdentity, Leases, WorkerPresence],
    };
  }
}
