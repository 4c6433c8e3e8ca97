import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import {
  Invitation,
  InvitationLink,
  InvitationPreview,
  IssuedInvitation,
  NewInvitation,
  Workspace,
} from '#contracts/accounts';
import { listOf } from '#contracts/common';
import {
  type Actor,
  CurrentActor,
  CurrentMember,
  type Member,
  Public,
  Requires,
  Returns,
  ReturnsNothing,
} from '#http';
import { InvitationService } from './invitation.service.ts';

@Controller('api')
export class InvitationController {
  constructor(private readonly invitations: InvitationService) {}

  @Get('workspaces/:workspaceId/invitations')
  @Requires('workspace:read', { admin: true })
  @Returns(listOf(Invitation))
  async list(@CurrentMember() admin: Member): Promise<{ items: Invitation[] }> {
    return { items: await this.invitations.list(admin.workspaceId) };
  }

  @Post('workspaces/:workspaceId/invitations')
  @Requires('workspace:write', { admin: true })
  @Returns(IssuedInvitation, 201)
  create(
    @CurrentMember() admin: Member,
    @Body({ schema: NewInvitation }) wanted: NewInvitation,
  ): Promise<IssuedInvitation> {
    return this.invitations.create(admin, wanted);
  }

  @Delete('workspaces/:workspaceId/invitations/:invitationId')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  withdraw(@CurrentMember() admin: Member, @Param('invitationId') id: string): Promise<void> {
    return this.invitations.withdraw(admin.workspaceId, id);
  }

  @Post('invitations/preview')
  @Public()
  @Returns(InvitationPreview)
  preview(@Body({ schema: InvitationLink }) { token }: InvitationLink): Promise<InvitationPreview> {
    return this.invitations.preview(token);
  }

  @Post('invitations/accept')
  @Requires('account:write')
  @Returns(Workspace)
  accept(
    @CurrentActor() actor: Actor,
    @Body({ schema: InvitationLink }) { token }: InvitationLink,
  ): Promise<Workspace> {
    return this.invitations.accept(actor, token);
  }
}
