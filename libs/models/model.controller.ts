import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { listOf } from '#contracts/common';
import {
  ListedModel,
  ModelChange,
  ModelChoice,
  ModelDetails,
  ModelEndpoint,
  ModelProvider,
  NewModel,
} from '#contracts/models';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { toEndpoint } from './model.ts';
import { ModelCheck } from './model-check.ts';
import { OwnModelService } from './own-model.service.ts';
import { PROVIDERS } from './providers.ts';

@Controller('api/model-providers')
export class ProviderController {
  @Get()
  @Requires('workspace:read')
  @Returns(listOf(ModelProvider))
  list(): { items: ModelProvider[] } {
    return { items: PROVIDERS };
  }
}

@Controller('api/workspaces/:workspaceId')
export class ModelController {
  constructor(
    private readonly models: OwnModelService,
    private readonly check: ModelCheck,
  ) {}

  @Get('models')
  @Requires('workspace:read')
  @Returns(listOf(ModelChoice))
  async choices(@CurrentMember() member: Member): Promise<{ items: ModelChoice[] }> {
    return { items: await this.models.choices(member.workspaceId) };
  }

  @Get('own-models')
  @Requires('workspace:read', { admin: true })
  @Returns(listOf(ModelDetails))
  async listOwn(@CurrentMember() member: Member): Promise<{ items: ModelDetails[] }> {
    return { items: await this.models.list(member.workspaceId) };
  }

  @Post('own-models')
  @Requires('workspace:write', { admin: true })
  @Returns(ModelDetails, 201)
  add(@CurrentMember() member: Member, @Body({ schema: NewModel }) model: NewModel): Promise<ModelDetails> {
    return this.models.add(member.workspaceId, model);
  }

  @Post('own-models/discover')
  @Requires('workspace:write', { admin: true })
  @Returns(listOf(ListedModel))
  async discover(
    @Body({ schema: ModelEndpoint }) endpoint: ModelEndpoint,
  ): Promise<{ items: ListedModel[] }> {
    return { items: await this.check.list(toEndpoint('own', endpoint)) };
  }

  @Patch('own-models/:ownModelId')
  @Requires('workspace:write', { admin: true })
  @Returns(ModelDetails)
  change(
    @CurrentMember() member: Member,
    @Param('ownModelId') id: string,
    @Body({ schema: ModelChange }) change: ModelChange,
  ): Promise<ModelDetails> {
    return this.models.change(member.workspaceId, id, change);
  }

  @Delete('own-models/:ownModelId')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  remove(@CurrentMember() member: Member, @Param('ownModelId') id: string): Promise<void> {
    return this.models.remove(member.workspaceId, id);
  }
}
