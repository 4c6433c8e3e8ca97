import { Module } from '@nestjs/common';
import { ActivityModule } from '#activity';
import { ApprovalsModule, ApprovalsWorkerModule } from '#approvals';
import { ChannelsModule } from '#channels';
import { ConversationsModule } from '#conversations';
import { RunsWorkerModule } from '#runs';
import { ToolsetsWorkerModule } from '#toolsets';
import { AgentTools } from './agent/agent-tools.ts';
import { ClientSandboxes } from './agent/client-sandboxes.ts';
import { ToolRunner } from './agent/tool-runner.ts';
import {
  CancelToolHandler,
  CheckSeatsHandler,
  ListToolsHandler,
  RunToolHandler,
} from './agent/worker-handlers.ts';
import { ClientRevoker } from './clients/client-revoker.ts';
import { ClientSignals } from './clients/client-signals.ts';
import { ClientStore } from './clients/client-store.ts';
import { ClientAccess, McpClientController } from './clients/client.controller.ts';
import { ClientService } from './clients/client.service.ts';
import { Seats } from './clients/seats.ts';
import { ApprovalTools } from './messaging/approval-tools.ts';
import { ConversationTools } from './messaging/conversation-tools.ts';
import { EventAlerts } from './messaging/event-alerts.ts';
import { EventTools } from './messaging/event-tools.ts';
import { ReadMediaHandler } from './messaging/media.ts';
import { SendTools } from './messaging/send-tools.ts';
import { ClientRegistry } from './oauth/client-registry.ts';
import { ConsentService } from './oauth/consent.service.ts';
import { OAuthController } from './oauth/oauth.controller.ts';
import { TokenExchange } from './oauth/token-exchange.ts';
import { Addresses } from './server/addresses.ts';
import { BotServers } from './server/bot-server.ts';
import { Exchanges } from './server/exchanges.ts';
import { McpController } from './server/mcp.controller.ts';
import { Signatures } from './server/signatures.ts';
import { TaskTools } from './tasks/task-tools.ts';

@Module({
  imports: [ApprovalsModule, ChannelsModule, ConversationsModule],
  controllers: [McpClientController, McpController, OAuthController],
  providers: [
    Addresses,
    AgentTools,
    ApprovalTools,
    BotServers,
    ClientAccess,
    ClientRevoker,
    ClientRegistry,
    ClientService,
    ClientSignals,
    ClientStore,
    ConsentService,
    ConversationTools,
    EventAlerts,
    EventTools,
    Exchanges,
    Seats,
    SendTools,
    Signatures,
    TaskTools,
    TokenExchange,
  ],
})
export class BridgeApiModule {}

@Module({
  imports: [ActivityModule, ApprovalsWorkerModule, RunsWorkerModule, ToolsetsWorkerModule],
  providers: [
    CancelToolHandler,
    CheckSeatsHandler,
    ClientSandboxes,
    ListToolsHandler,
    ReadMediaHandler,
    RunToolHandler,
    ToolRunner,
  ],
})
export class BridgeWorkerModule {}
