import { Body, Controller, Get, Param, Patch } from '@nestjs/common';
import { NetworkChange, NetworkRules } from '#contracts/network-rules';
import { CurrentMember, type Member, Requires, Returns } from '#http';
import { NetworkRuleService } from './stored-rules.ts';

@Controller('api/workspaces/:workspaceId/bots/:botId/network')
export class NetworkRuleController {
  constructor(private readonly rules: NetworkRuleService) {}

  @Get()
  @Requires('bots:read')
  @Returns(NetworkRules)
  show(@CurrentMember() { workspaceId }: Member, @Param('botId') botId: string): Promise<NetworkRules> {
    return this.rules.show({ workspaceId, botId });
  }

  @Patch()
  @Requires('bots:write', { owner: 'botId' })
  @Returns(NetworkRules)
  change(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Body({ schema: NetworkChange }) change: NetworkChange,
  ): Promise<NetworkRules> {
    return this.rules.change({ workspaceId, botId }, change);
  }
}
