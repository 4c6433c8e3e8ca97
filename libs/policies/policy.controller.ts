import { Body, Controller, Get, Param, Patch, Post } from '@nestjs/common';
import { listOf } from '#contracts/common';
import { PolicyChange, ToolPolicy, ToolReview } from '#contracts/policies';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { PolicyService } from './policy.service.ts';

@Controller('api/workspaces/:workspaceId/connections/:connectionId')
export class PolicyController {
  constructor(private readonly policies: PolicyService) {}

  @Get('policies')
  @Requires('connections:read')
  @Returns(listOf(ToolPolicy))
  async list(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
  ): Promise<{ items: ToolPolicy[] }> {
    return { items: await this.policies.list({ workspaceId, id }) };
  }

  @Patch('policies')
  @Requires('connections:write')
  @ReturnsNothing()
  change(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
    @Body({ schema: PolicyChange }) change: PolicyChange,
  ): Promise<void> {
    return this.policies.change({ workspaceId, id }, change);
  }

  @Post('reviews')
  @Requires('connections:write')
  @ReturnsNothing()
  accept(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
    @Body({ schema: ToolReview }) review: ToolReview,
  ): Promise<void> {
    return this.policies.accept({ workspaceId, id }, review);
  }
}
