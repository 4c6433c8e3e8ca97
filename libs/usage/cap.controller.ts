import { Body, Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { Cap, CapState } from '#contracts/usage';
import { CurrentMember, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { CapService } from './cap.service.ts';

@Controller('api/workspaces/:workspaceId')
export class CapController {
  constructor(private readonly caps: CapService) {}

  @Get('allowance')
  @Requires('usage:read', { admin: true })
  @Returns(CapState)
  readAllowance(@CurrentMember() { workspaceId }: Member): Promise<CapState> {
    return this.caps.read({ workspaceId, level: 'included', id: workspaceId });
  }

  @Get('cap')
  @Requires('usage:read', { admin: true })
  @Returns(CapState)
  readWorkspace(@CurrentMember() { workspaceId }: Member): Promise<CapState> {
    return this.caps.read({ workspaceId, level: 'workspace', id: workspaceId });
  }

  @Put('cap')
  @Requires('workspace:write', { admin: true })
  @Returns(CapState)
  setWorkspace(@CurrentMember() { workspaceId }: Member, @Body({ schema: Cap }) cap: Cap): Promise<CapState> {
    return this.caps.set({ workspaceId, level: 'workspace', id: workspaceId }, cap);
  }

  @Delete('cap')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  clearWorkspace(@CurrentMember() { workspaceId }: Member): Promise<void> {
    return this.caps.clear({ workspaceId, level: 'workspace', id: workspaceId });
  }

  @Get('bots/:botId/cap')
  @Requires('usage:read', { owner: 'botId' })
  @Returns(CapState)
  readBot(@CurrentMember() { workspaceId }: Member, @Param('botId') id: string): Promise<CapState> {
    return this.caps.read({ workspaceId, level: 'bot', id });
  }

  @Put('bots/:botId/cap')
  @Requires('bots:write', { owner: 'botId' })
  @Returns(CapState)
  setBot(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') id: string,
    @Body({ schema: Cap }) cap: Cap,
  ): Promise<CapState> {
    return this.caps.set({ workspaceId, level: 'bot', id }, cap);
  }

  @Delete('bots/:botId/cap')
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  clearBot(@CurrentMember() { workspaceId }: Member, @Param('botId') id: string): Promise<void> {
    return this.caps.clear({ workspaceId, level: 'bot', id });
  }

  @Get('conversations/:conversationId/cap')
  @Requires('usage:read')
  @Returns(CapState)
  readConversation(
    @CurrentMember() { workspaceId }: Member,
    @Param('conversationId') id: string,
  ): Promise<CapState> {
    return this.caps.read({ workspaceId, level: 'conversation', id });
  }

  @Put('conversations/:conversationId/cap')
  @Requires('bots:write')
  @Returns(CapState)
  async setConversation(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
    @Body({ schema: Cap }) cap: Cap,
  ): Promise<CapState> {
    return this.caps.set(await this.caps.ownedConversation(member, id), cap);
  }

  @Delete('conversations/:conversationId/cap')
  @Requires('bots:write')
  @ReturnsNothing()
  async clearConversation(
    @CurrentMember() member: Member,
    @Param('conversationId') id: string,
  ): Promise<void> {
    await this.caps.clear(await this.caps.ownedConversation(member, id));
  }
}
