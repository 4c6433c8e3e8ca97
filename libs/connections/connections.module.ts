import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { ConnectionNetwork } from './connection-network.ts';
import { ConnectionDeparture, ConnectionRemoval } from './connection-removal.ts';
import { ConnectionSecrets } from './connection-secrets.ts';
import { ConnectionSignals } from './connection-signals.ts';
import { ConnectionAccess, GrantAccess } from './connection.access.ts';
import { ConnectionController } from './connection.controller.ts';
import { ConnectionService } from './connection.service.ts';
import { GrantController, PrivateHostController } from './grant.controller.ts';
import { GrantService, GrantUnsharing } from './grant.service.ts';
import { SignInTargets } from './sign-in/sign-in-targets.ts';
import { TokenStores } from './sign-in/token-stores.ts';
import { BotConnections } from './worker/bot-connections.ts';
import { ConnectionCalls, DirectCallHandler, ReadResultTool } from './worker/connection-calls.ts';
import { ConnectionChecker, LostCheckSweep } from './worker/connection-checker.ts';
import { ConnectionEndpoints } from './worker/connection-endpoints.ts';
import { ConnectionOpener } from './worker/connection-opener.ts';
import { ConnectionPool } from './worker/connection-pool.ts';
import { ConnectionRecords } from './worker/connection-records.ts';
import { ConnectionPlanner, MissingServers, ReloadCommand } from './worker/connection-turns.ts';
import { PoolUpkeep } from './worker/pool-upkeep.ts';
import { ServerDetection } from './worker/server-detection.ts';

const services = [
  ConnectionNetwork,
  ConnectionRemoval,
  ConnectionSecrets,
  ConnectionService,
  ConnectionSignals,
  GrantService,
  SignInTargets,
  TokenStores,
];

@Module({ imports: [BotsModule], providers: services, exports: services })
export class ConnectionsModule {}

@Module({
  imports: [ConnectionsModule],
  controllers: [ConnectionController, GrantController, PrivateHostController],
  providers: [ConnectionAccess, ConnectionDeparture, GrantAccess, GrantUnsharing],
})
export class ConnectionsApiModule {}

@Module({
  imports: [BotsModule, ConnectionsModule],
  providers: [
    BotConnections,
    ConnectionCalls,
    ConnectionChecker,
    ConnectionEndpoints,
    ConnectionOpener,
    ConnectionPlanner,
    ConnectionPool,
    ConnectionRecords,
    DirectCallHandler,
    LostCheckSweep,
    MissingServers,
    PoolUpkeep,
    ReadResultTool,
    ReloadCommand,
    ServerDetection,
  ],
  exports: [BotConnections, ConnectionCalls, ConnectionOpener, ConnectionRecords],
})
export class ConnectionsWorkerModule {}
