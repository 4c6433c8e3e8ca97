import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { listOf, pageOf } from '#contracts/common';
import {
  Connection,
  ConnectionChange,
  ConnectionImport,
  ConnectionQuery,
  ConnectionTool,
  NewConnection,
  PastedServer,
  PastedText,
} from '#contracts/connections';
import type { Page } from '#db';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { ConnectionRemoval } from './connection-removal.ts';
import { ConnectionService } from './connection.service.ts';
import { draftsFromPasted, previewPasted } from './pasted-servers.ts';

@Controller('api/workspaces/:workspaceId/connections')
export class ConnectionController {
  constructor(
    private readonly connections: ConnectionService,
    private readonly removal: ConnectionRemoval,
  ) {}

  @Get()
  @Requires('connections:read')
  @Returns(pageOf(Connection))
  list(
    @CurrentMember() member: Member,
    @Query({ schema: ConnectionQuery }) query: ConnectionQuery,
  ): Promise<Page<Connection>> {
    return this.connections.list(member, query);
  }

  @Post()
  @Requires('connections:write')
  @Returns(Connection, 201)
  create(
    @CurrentMember() member: Member,
    @Body({ schema: NewConnection }) body: NewConnection,
  ): Promise<Connection> {
    return this.connections.create(member, body);
  }

  @Post('preview')
  @Requires('connections:write')
  @Returns(listOf(PastedServer))
  preview(@Body({ schema: PastedText }) { text }: PastedText): { items: PastedServer[] } {
    return { items: previewPasted(text) };
  }

  @Post('import')
  @Requires('connections:write')
  @Returns(listOf(Connection), 201)
  async importAll(
    @CurrentMember() member: Member,
    @Body({ schema: ConnectionImport }) body: ConnectionImport,
  ): Promise<{ items: Connection[] }> {
    return { items: await this.connections.createAll(member, await draftsFromPasted(body), body.replace) };
  }

  @Get(':connectionId')
  @Requires('connections:read')
  @Returns(Connection)
  show(@CurrentMember() { workspaceId }: Member, @Param('connectionId') id: string): Promise<Connection> {
    return this.connections.show({ workspaceId, id });
  }

  @Patch(':connectionId')
  @Requires('connections:write')
  @Returns(Connection)
  change(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
    @Body({ schema: ConnectionChange }) change: ConnectionChange,
  ): Promise<Connection> {
    return this.connections.change({ workspaceId, id }, change);
  }

  @Delete(':connectionId')
  @Requires('connections:write')
  @ReturnsNothing()
  remove(@CurrentMember() { workspaceId }: Member, @Param('connectionId') id: string): Promise<void> {
    return this.removal.remove({ workspaceId, id });
  }

  @Get(':connectionId/tools')
  @Requires('connections:read')
  @Returns(listOf(ConnectionTool))
  async tools(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
  ): Promise<{ items: ConnectionTool[] }> {
    return { items: await this.connections.tools({ workspaceId, id }) };
  }

  @Post(':connectionId/test')
  @Requires('connections:write')
  @Returns(Connection, 202)
  test(@CurrentMember() { workspaceId }: Member, @Param('connectionId') id: string): Promise<Connection> {
    return this.connections.test({ workspaceId, id });
  }
}
