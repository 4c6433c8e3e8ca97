import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { UsageWorkerModule } from '#usage';
import { SampleApp } from './demo/sample-app.ts';
import { IncludedModelController } from './included-model.controller.ts';
import { IncludedModelService } from './included-model.service.ts';
import { BotModelCheck, OwnModelAccess } from './model.access.ts';
import { ModelCheck } from './model-check.ts';
import { ModelController, ProviderController } from './model.controller.ts';
import { ModelPlanner } from './model-planner.ts';
import { ModelRoute } from './model.route.ts';
import { ModelSetup } from './model-setup.ts';
import { ModelStore } from './model-store.ts';
import { OwnModelService } from './own-model.service.ts';
import { ProviderClient } from './provider-client.ts';

@Module({ providers: [ModelStore, ProviderClient], exports: [ModelStore, ProviderClient] })
export class ModelsModule {}

@Module({
  imports: [BotsModule, ModelsModule],
  controllers: [IncludedModelController, ModelController, ProviderController],
  providers: [BotModelCheck, IncludedModelService, ModelCheck, ModelSetup, OwnModelAccess, OwnModelService],
})
export class ModelsApiModule {}

@Module({ imports: [ModelsModule, UsageWorkerModule], providers: [ModelPlanner, ModelRoute, SampleApp] })
export class ModelsWorkerModule {}
