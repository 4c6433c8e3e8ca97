import { Module } from '@nestjs/common';
import { AccountsModule } from '#accounts';
import { ActivityModule } from '#activity';
import { BotsModule } from '#bots';
import { RunsWorkerModule } from '#runs';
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
import { SignInController } from './sign-in/sign-in.controller.ts';
import { SignInService } from './sign-in/sign-in.service.ts';
import { TokenStores } from './sign-in/token-stores.ts';
import { ServerFolders } from './stdio/server-folders.ts';
import { ServerSandboxes } from './stdio/server-sandboxes.ts';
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
import { TokenRefresh } from './worker/token-refresh.ts';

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
  imports: [AccountsModule, BotsModule, ConnectionsModule],
  controllers: [ConnectionController, GrantController, PrivateHostController, SignInController],
  providers: [ConnectionAccess, ConnectionDeparture, GrantAccess, GrantUnsharing, SignInService],
})
export class ConnectionsApiModule {}

@Module({
  imports: [ActivityModule, BotsModule, ConnectionsModule, RunsWorkerModule],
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
    ServerFolders,
    ServerSandboxes,
    TokenRefresh,
  ],
  exports: [BotConnections, ConnectionCalls, ConnectionOpener, ConnectionRecords],
})
export class ConnectionsWorkerModule {}
