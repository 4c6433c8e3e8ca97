import { Body, Controller, Delete, Get, Param, Post, Put } from '@nestjs/common';
import { Id, listOf } from '#contracts/common';
import { DirectCall, DirectResult, Grant, GrantSettings, PrivateHosts } from '#contracts/connections';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { BotLink } from '#leases';
import { longestCallSeconds } from './connection-info.ts';
import { ConnectionNetwork } from './connection-network.ts';
import { ConnectionService } from './connection.service.ts';
import { directCall } from './direct-call.ts';
import { GrantService } from './grant.service.ts';

@Controller('api/workspaces/:workspaceId')
export class GrantController {
  constructor(
    private readonly grants: GrantService,
    private readonly connections: ConnectionService,
    private readonly link: BotLink,
  ) {}

  @Get('bots/:botId/connections')
  @Requires('connections:read')
  @Returns(listOf(Grant))
  async list(@CurrentMember() member: Member, @Param('botId') botId: string): Promise<{ items: Grant[] }> {
    return { items: await this.grants.list(member, botId) };
  }

  @Post('bots/:botId/connections/reload')
  @Requires('connections:write')
  @ReturnsNothing()
  async reload(@CurrentMember() { workspaceId }: Member, @Param('botId') botId: string): Promise<void> {
    await this.grants.reload(workspaceId, botId);
  }

  @Put('bots/:botId/connections/:connectionId')
  @Requires('connections:write')
  @ReturnsNothing()
  grant(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Param('connectionId') connectionId: string,
    @Body({ schema: GrantSettings }) settings: GrantSettings,
  ): Promise<void> {
    return this.grants.grant(workspaceId, botId, connectionId, settings);
  }

  @Post('bots/:botId/connections/:connectionId/call')
  @Requires('connections:write')
  @Returns(DirectResult)
  async call(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Param('connectionId') connectionId: string,
    @Body({ schema: DirectCall }) call: DirectCall,
  ): Promise<DirectResult> {
    const { options } = await this.connections.show({ workspaceId, id: connectionId });
    const timeoutMs = Math.ceil(longestCallSeconds(options) * 1000);
    return this.link.call({ workspaceId, botId }, directCall, { ...call, connectionId }, timeoutMs);
  }

  @Delete('grants/:grantId')
  @Requires('connections:write', { owner: 'grantId' })
  @ReturnsNothing()
  revoke(@CurrentMember() { workspaceId }: Member, @Param('grantId') grantId: string): Promise<void> {
    return this.grants.revoke(workspaceId, grantId);
  }
}

@Controller('api/admin/workspaces/:workspaceId/private-hosts')
export class PrivateHostController {
  constructor(private readonly network: ConnectionNetwork) {}

  @Get()
  @Requires('admin', { operator: true })
  @Returns(PrivateHosts)
  async show(@Param('workspaceId', { schema: Id }) workspaceId: string): Promise<PrivateHosts> {
    return { hosts: await this.network.privateHosts(workspaceId) };
  }

  @Put()
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  set(
    @Param('workspaceId', { schema: Id }) workspaceId: string,
    @Body({ schema: PrivateHosts }) { hosts }: PrivateHosts,
  ): Promise<void> {
    return this.network.setPrivateHosts(workspaceId, hosts);
  }
}
