import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { listOf } from '#contracts/common';
import { Connection, ConnectionChange, ConnectionTool, NewConnection } from '#contracts/connections';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { ConnectionRemoval } from './connection-removal.ts';
import { ConnectionService } from './connection.service.ts';

@Controller('api/workspaces/:workspaceId/connections')
export class ConnectionController {
  constructor(
    private readonly connections: ConnectionService,
    private readonly removal: ConnectionRemoval,
  ) {}

  @Get()
  @Requires('connections:read')
  @Returns(listOf(Connection))
  async list(@CurrentMember() member: Member): Promise<{ items: Connection[] }> {
    return { items: await this.connections.list(member) };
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
