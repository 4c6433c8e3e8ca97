import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { listOf } from '#contracts/common';
import { ListedModel, ModelChange, ModelDetails, ModelEndpoint, NewModel } from '#contracts/models';
import { Requires, Returns, ReturnsNothing } from '#http';
import { IncludedModelService } from './included-model.service.ts';
import { toEndpoint } from './model.ts';
import { ModelCheck } from './model-check.ts';

@Controller('api/admin/models')
export class IncludedModelController {
  constructor(
    private readonly models: IncludedModelService,
    private readonly check: ModelCheck,
  ) {}

  @Get()
  @Requires('admin', { operator: true })
  @Returns(listOf(ModelDetails))
  async list(): Promise<{ items: ModelDetails[] }> {
    return { items: await this.models.list() };
  }

  @Post()
  @Requires('admin', { operator: true })
  @Returns(ModelDetails, 201)
  add(@Body({ schema: NewModel }) model: NewModel): Promise<ModelDetails> {
    return this.models.add(model);
  }

  @Post('discover')
  @Requires('admin', { operator: true })
  @Returns(listOf(ListedModel))
  async discover(
    @Body({ schema: ModelEndpoint }) endpoint: ModelEndpoint,
  ): Promise<{ items: ListedModel[] }> {
    return { items: await this.check.list(toEndpoint('included', endpoint)) };
  }

  @Patch(':modelId')
  @Requires('admin', { operator: true })
  @Returns(ModelDetails)
  change(
    @Param('modelId') id: string,
    @Body({ schema: ModelChange }) change: ModelChange,
  ): Promise<ModelDetails> {
    return this.models.change(id, change);
  }

  @Post(':modelId/default')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  makeDefault(@Param('modelId') id: string): Promise<void> {
    return this.models.makeDefault(id);
  }

  @Delete(':modelId')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  remove(@Param('modelId') id: string): Promise<void> {
    return this.models.remove(id);
  }
}
