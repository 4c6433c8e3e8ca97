import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { relationToBot } from '#bots';
import {
  Consent,
  ConsentPreview,
  ConsentQuery,
  ConsentResult,
  IssuedMcpToken,
  McpClient,
  McpServerInfo,
  NewMcpRelay,
  NewMcpToken,
} from '#contracts/bridge';
import { listOf } from '#contracts/common';
import type { Tx } from '#db';
import {
  type Actor,
  CurrentActor,
  CurrentBot,
  CurrentMember,
  type Member,
  type Relation,
  Requires,
  type ResourceAccess,
  resourceAccess,
  Returns,
  ReturnsNothing,
} from '#http';
import type { BotRef } from '#leases';
import { Extends } from '#platform';
import { ConsentService } from '../oauth/consent.service.ts';
import { ClientService } from './client.service.ts';

const BOT = 'workspaces/:workspaceId/bots/:botId/mcp';

@Controller('api')
export class McpClientController {
  constructor(
    private readonly clients: ClientService,
    private readonly consents: ConsentService,
  ) {}

  @Get(BOT)
  @Requires('conversations:read', { owner: 'botId' })
  @Returns(McpServerInfo)
  describeServer(@CurrentBot() bot: BotRef): Promise<McpServerInfo> {
    return this.clients.describeServer(bot);
  }

  @Get(`${BOT}/clients`)
  @Requires('bots:read')
  @Returns(listOf(McpClient))
  async list(
    @CurrentMember() member: Member,
    @CurrentBot() { botId }: BotRef,
  ): Promise<{ items: McpClient[] }> {
    return { items: await this.clients.list(member, botId) };
  }

  @Post(`${BOT}/tokens`)
  @Requires('bots:write', { owner: 'botId' })
  @Returns(IssuedMcpToken, 201)
  createToken(
    @CurrentMember() member: Member,
    @CurrentBot() { botId }: BotRef,
    @Body({ schema: NewMcpToken }) wanted: NewMcpToken,
  ): Promise<IssuedMcpToken> {
    return this.clients.createToken(member, botId, wanted);
  }

  @Post(`${BOT}/relays`)
  @Requires('conversations:read')
  @Returns(IssuedMcpToken, 201)
  openRelay(
    @CurrentMember() member: Member,
    @CurrentBot() { botId }: BotRef,
    @Body({ schema: NewMcpRelay }) wanted: NewMcpRelay,
  ): Promise<IssuedMcpToken> {
    return this.clients.openRelay(member, botId, wanted);
  }

  @Delete('workspaces/:workspaceId/mcp-clients/:mcpClientId')
  @Requires('bots:write')
  @ReturnsNothing()
  revoke(@CurrentMember() member: Member, @Param('mcpClientId') id: string): Promise<void> {
    return this.clients.revoke(member, id);
  }

  @Get('me/mcp-consent')
  @Requires('bots:write')
  @Returns(ConsentPreview)
  preview(
    @CurrentActor() actor: Actor,
    @Query({ schema: ConsentQuery }) { query }: ConsentQuery,
  ): Promise<ConsentPreview> {
    return this.consents.preview(actor, query);
  }

  @Post(`${BOT}/consent`)
  @Requires('bots:write', { owner: 'botId' })
  @Returns(ConsentResult)
  consent(
    @CurrentMember() member: Member,
    @CurrentBot() { botId }: BotRef,
    @Body({ schema: Consent }) consent: Consent,
  ): Promise<ConsentResult> {
    return this.consents.decide(member, botId, consent);
  }
}

/** A client is its grantor's, and its bot's owner's. */
@Extends(resourceAccess)
export class ClientAccess implements ResourceAccess {
  readonly param = 'mcpClientId';
  readonly noun = 'client';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    const client = await tx.mcpClient.findUnique({ where: { id } });
    if (!client) return undefined;
    return client.userId === userId || (await relationToBot(tx, userId, client.botId)) === 'owner'
      ? 'owner'
      : undefined;
  }
}
