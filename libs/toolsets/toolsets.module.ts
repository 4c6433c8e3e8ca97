import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { ConnectionsModule } from '#connections';
import { HelperModule } from '#helper';
import { ModelsModule } from '#models';
import { NetworkRulesWorkerModule } from '#network-rules';
import { RunsWorkerModule } from '#runs';
import { UsageWorkerModule } from '#usage';
import { BotSandboxes } from './bot-sandboxes.ts';
import { BrowserSetup } from './browser-setup.ts';
import { HomeAssistantKind, HomeAssistantSwitch } from './home-assistant.ts';
import { ImageRoute, SpeechRoute } from './media.routes.ts';
import { ToolProviderClient } from './providers/provider-client.ts';
import { ProviderStore } from './providers/provider-store.ts';
import { ToolProviderController } from './providers/provider.controller.ts';
import { SpeechToText } from './speech-to-text.ts';
import { ToolsetPlanner } from './toolset-planner.ts';
import { ToolsetController } from './toolset.controller.ts';
import { ToolsetService } from './toolset.service.ts';
import { VariableService } from './variable.service.ts';
import { ExtractRoute } from './web/extract.route.ts';
import { PageAccess } from './web/page-access.ts';
import { SearchEndpoint } from './web/search-endpoint.ts';

const services = [BrowserSetup, ProviderStore, ToolProviderClient, ToolsetService, VariableService];

@Module({
  imports: [BotsModule, ConnectionsModule, ModelsModule],
  providers: [...services, HomeAssistantKind],
  exports: services,
})
export class ToolsetsModule {}

@Module({ imports: [ToolsetsModule], controllers: [ToolProviderController, ToolsetController] })
export class ToolsetsApiModule {}

@Module({
  imports: [HelperModule, NetworkRulesWorkerModule, RunsWorkerModule, ToolsetsModule, UsageWorkerModule],
  providers: [
    BotSandboxes,
    ExtractRoute,
    HomeAssistantSwitch,
    ImageRoute,
    PageAccess,
    SearchEndpoint,
    SpeechRoute,
    SpeechToText,
    ToolsetPlanner,
  ],
  exports: [BotSandboxes, SpeechToText],
})
export class ToolsetsWorkerModule {}
