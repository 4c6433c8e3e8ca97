import { Injectable } from '@nestjs/common';
import type {
  Invitation,
  InvitationPreview,
  IssuedInvitation,
  NewInvitation,
  Role,
  Workspace,
} from '#contracts/accounts';
import { type Invitation as InvitationRow, SystemDb, TenantDb, type Tx, type User } from '#db';
import { conflict, forbidden, invalid, type RoostError } from '#errors';
import { type Actor, type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Mailer } from '#mailer';
import { Clock, Extends, Log, Settings } from '#platform';
import { Attempts } from './attempts.ts';
import { lockWorkspace } from './locks.ts';
import { hashSecret, newSecret } from './secrets.ts';
import { joinWorkspace, refuseConfined } from './workspace.service.ts';

const LIFETIME_DAYS = 7;
const MAX_PENDING = 1000;

@Extends(resourceAccess)
export class InvitationAccess implements ResourceAccess {
  readonly param = 'invitationId';
  readonly noun = 'invitation';

  async relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return member.role === 'admin' && (await tx.invitation.count({ where: { id } })) ? 'owner' : undefined;
  }
}

@Injectable()
export class InvitationService {
  constructor(
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    private readonly attempts: Attempts,
    private readonly mailer: Mailer,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async list(workspaceId: string): Promise<Invitation[]> {
    const where = { workspaceId, expiresAt: { gt: this.clock.now() } };
    const pending = await this.db.run(workspaceId, (tx) =>
      tx.invitation.findMany({ where, orderBy: { id: 'desc' } }),
    );
    return pending.map(toInvitation);
  }

  /** Inviting an address again replaces its earlier link. */
  async create(admin: Member, { email, role }: NewInvitation): Promise<IssuedInvitation> {
    await this.attempts.countInvitation(admin.userId);
    const { workspaceId } = admin;
    const [secret, now] = [newSecret(), this.clock.now()];
    const expiresAt = new Date(now.getTime() + LIFETIME_DAYS * 24 * 3600_000);
    const { invitation, workspace } = await this.db.run(workspaceId, async (tx) => {
      await lockWorkspace(tx, workspaceId);
      if (await tx.membership.count({ where: { workspaceId, user: { email } } })) {
        throw conflict('already_member', `${email} is a member already.`, 'Change their role instead.');
      }
      await tx.invitation.deleteMany({
        where: { workspaceId, OR: [{ email }, { expiresAt: { lte: now } }] },
      });
      if ((await tx.invitation.count({ where: { workspaceId } })) >= MAX_PENDING) {
        throw conflict(
          'too_many_invitations',
          `${MAX_PENDING} invitations are open already.`,
          'Withdraw some.',
        );
      }
      const data = {
        workspaceId,
        email,
        role,
        expiresAt,
        invitedBy: admin.userId,
        secretHash: hashSecret(secret),
      };
      return {
        invitation: await tx.invitation.create({ data }),
        workspace: await tx.workspace.findUniqueOrThrow({ where: { id: workspaceId } }),
      };
    });
    const url = `${this.settings.publicUrl}/invite#${secret}`;
    const mailed = await this.mail(email, `${admin.name} invited you to "${workspace.name}" on Roost`, url);
    return { ...toInvitation(invitation), url, mailed };
  }

  async withdraw(workspaceId: string, id: string): Promise<void> {
    await this.db.run(workspaceId, (tx) => tx.invitation.delete({ where: { id } }));
  }

  preview(token: string): Promise<InvitationPreview> {
    return this.system.across('invitation', async (tx) => {
      const { email, role, workspaceId, invitedBy } = await this.find(tx, token);
      const { workspace, user } = await tx.membership.findUniqueOrThrow({
        where: { workspaceId_userId: { workspaceId, userId: invitedBy } },
        include: { workspace: true, user: true },
      });
      return { email, role: role as Role, workspaceName: workspace.name, invitedBy: user.name };
    });
  }

  accept(actor: Actor, token: string): Promise<Workspace> {
    refuseConfined(actor);
    return this.system.across('invitation', async (tx) => {
      const { id, email } = await tx.user.findUniqueOrThrow({ where: { id: actor.userId } });
      return this.join(tx, await this.take(tx, token, email), { id });
    });
  }

  /** Uses the invitation up, unless the transaction fails later. */
  async take(tx: Tx, token: string, email: string): Promise<InvitationRow> {
    const invitation = await this.find(tx, token);
    if (invitation.email !== email) {
      throw forbidden(
        'invitation_for_another',
        `This invitation is for ${invitation.email}.`,
        `Use that address, or ask for an invitation for ${email}.`,
      );
    }
    const { count } = await tx.invitation.deleteMany({ where: { id: invitation.id } });
    if (count === 0) throw deadLink();
    return invitation;
  }

  join(tx: Tx, { workspaceId, role }: InvitationRow, user: Pick<User, 'id'>): Promise<Workspace> {
    return joinWorkspace(tx, { workspaceId, userId: user.id, role: role as Role });
  }

  private async find(tx: Tx, token: string): Promise<InvitationRow> {
    const invitation = await tx.invitation.findUnique({
      where: { secretHash: hashSecret(token), expiresAt: { gt: this.clock.now() } },
    });
    const standing =
      invitation &&
      (await tx.membership.count({
        where: {
          userId: invitation.invitedBy,
          user: { deactivatedAt: null },
          workspace: { id: invitation.workspaceId, suspendedAt: null },
        },
      }));
    if (!standing) throw deadLink();
    return invitation;
  }

  /** The admin gets the link either way, and can pass it on. */
  private async mail(to: string, subject: string, url: string): Promise<boolean> {
    if (!this.mailer.available) return false;
    try {
      const text = `${subject}.\n\nJoin with this link. It works once, for ${LIFETIME_DAYS} days.\n\n${url}`;
      await this.mailer.send({ to, subject, text });
      return true;
    } catch (error) {
      this.log.warn('an invitation was not mailed', { error });
      return false;
    }
  }
}

function deadLink(): RoostError {
  return invalid(
    'link_invalid',
    'This invitation link is incomplete, has expired, or has been used or withdrawn.',
    "Ask one of the workspace's admins for a new one.",
  );
}

function toInvitation({ id, email, role, expiresAt }: InvitationRow): Invitation {
  return { id, email, role: role as Role, expiresAt: expiresAt.toISOString() };
}
