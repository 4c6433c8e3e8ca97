import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { Naming, RoleChange, Workspace, WorkspaceMember } from '#contracts/accounts';
import { listOf } from '#contracts/common';
import {
  type Actor,
  CurrentActor,
  CurrentMember,
  type Member,
  Requires,
  Returns,
  ReturnsNothing,
} from '#http';
import { MemberService } from './member.service.ts';
import { WorkspaceService } from './workspace.service.ts';

@Controller('api/workspaces')
export class WorkspaceController {
  constructor(
    private readonly workspaces: WorkspaceService,
    private readonly members: MemberService,
  ) {}

  @Post()
  @Requires('account:write')
  @Returns(Workspace, 201)
  create(@CurrentActor() actor: Actor, @Body({ schema: Naming }) { name }: Naming): Promise<Workspace> {
    return this.workspaces.create(actor, name);
  }

  @Get(':workspaceId')
  @Requires('workspace:read')
  @Returns(Workspace)
  get(@CurrentMember() member: Member): Promise<Workspace> {
    return this.workspaces.get(member);
  }

  @Patch(':workspaceId')
  @Requires('workspace:write', { admin: true })
  @Returns(Workspace)
  rename(@CurrentMember() admin: Member, @Body({ schema: Naming }) { name }: Naming): Promise<Workspace> {
    return this.workspaces.rename(admin, name);
  }

  @Post(':workspaceId/leave')
  @Requires('workspace:write')
  @ReturnsNothing()
  leave(@CurrentMember() member: Member): Promise<void> {
    return this.members.remove(member.workspaceId, member.userId);
  }

  @Get(':workspaceId/members')
  @Requires('workspace:read')
  @Returns(listOf(WorkspaceMember))
  async listMembers(@CurrentMember() member: Member): Promise<{ items: WorkspaceMember[] }> {
    return { items: await this.members.list(member.workspaceId) };
  }

  @Patch(':workspaceId/members/:userId')
  @Requires('workspace:write', { admin: true })
  @Returns(WorkspaceMember)
  setRole(
    @CurrentMember() admin: Member,
    @Param('userId') userId: string,
    @Body({ schema: RoleChange }) { role }: RoleChange,
  ): Promise<WorkspaceMember> {
    return this.members.setRole(admin.workspaceId, userId.toLowerCase(), role);
  }

  @Delete(':workspaceId/members/:userId')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  removeMember(@CurrentMember() admin: Member, @Param('userId') userId: string): Promise<void> {
    return this.members.remove(admin.workspaceId, userId.toLowerCase());
  }
}
