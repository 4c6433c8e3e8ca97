import { Body, Controller, Delete, Get, Param, Patch, Post, Put } from '@nestjs/common';
import { z } from 'zod';
import { Id, listOf } from '#contracts/common';
import {
  HomeAssistantSettings,
  Toolset,
  ToolsetChange,
  ToolsetName,
  Variable,
  VariableName,
  VariableValue,
} from '#contracts/toolsets';
import { CurrentBot, CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import type { BotRef } from '#leases';
import { ToolsetService } from './toolset.service.ts';
import { VariableService } from './variable.service.ts';

@Controller('api/workspaces/:workspaceId/bots/:botId')
export class ToolsetController {
  constructor(
    private readonly toolsets: ToolsetService,
    private readonly variables: VariableService,
  ) {}

  @Get('toolsets')
  @Requires('bots:read')
  @Returns(listOf(Toolset))
  async list(@CurrentBot() bot: BotRef): Promise<{ items: Toolset[] }> {
    return { items: await this.toolsets.list(bot) };
  }

  @Patch('toolsets/:toolset')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  switch(
    @CurrentBot() bot: BotRef,
    @Param('toolset', { schema: ToolsetName }) toolset: ToolsetName,
    @Body({ schema: ToolsetChange }) { enabled }: ToolsetChange,
  ): Promise<void> {
    return this.toolsets.switch(bot, toolset, enabled);
  }

  @Post('home-assistant')
  @Requires('connections:write', { owner: 'botId' })
  @Returns(z.object({ connectionId: Id }), 201)
  connectHomeAssistant(
    @CurrentMember() member: Member,
    @Param('botId') botId: string,
    @Body({ schema: HomeAssistantSettings }) settings: HomeAssistantSettings,
  ): Promise<{ connectionId: string }> {
    return this.toolsets.connectHomeAssistant(member, botId, settings);
  }

  @Get('variables')
  @Requires('bots:read', { owner: 'botId' })
  @Returns(listOf(Variable))
  async listVariables(@CurrentBot() bot: BotRef): Promise<{ items: Variable[] }> {
    return { items: await this.variables.list(bot) };
  }

  @Put('variables/:variable')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  setVariable(
    @CurrentBot() bot: BotRef,
    @Param('variable', { schema: VariableName }) name: string,
    @Body({ schema: VariableValue }) { value }: VariableValue,
  ): Promise<void> {
    return this.variables.set(bot, name, value);
  }

  @Delete('variables/:variable')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  removeVariable(
    @CurrentBot() bot: BotRef,
    @Param('variable', { schema: VariableName }) name: string,
  ): Promise<void> {
    return this.variables.remove(bot, name);
  }
}
