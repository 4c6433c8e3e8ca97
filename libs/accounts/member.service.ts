import { Injectable } from '@nestjs/common';
import type { Role, WorkspaceMember } from '#contracts/accounts';
import { type Membership, TenantDb, type Tx, type User } from '#db';
import { conflict } from '#errors';
import { AccessChanges, type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends, extensionPoint, Extensions, Log } from '#platform';
import { lockWorkspace } from './locks.ts';

/** Removes what a member owns in a workspace. It runs while their membership still exists. */
export interface MemberDeparture {
  /** The function that it returns runs after the commit. */
  departed(tx: Tx, workspaceId: string, userId: string): Promise<(() => Promise<void>) | void>;
}

export const memberDepartures = extensionPoint<MemberDeparture>();

@Extends(resourceAccess)
export class MemberAccess implements ResourceAccess {
  readonly param = 'userId';
  readonly noun = 'member';

  async relation(tx: Tx, member: Member, userId: string): Promise<Relation | undefined> {
    if (userId === member.userId) return 'owner';
    return (await tx.membership.count({ where: { workspaceId: member.workspaceId, userId } }))
      ? 'viewer'
      : undefined;
  }
}

@Injectable()
export class MemberService {
  constructor(
    private readonly db: TenantDb,
    private readonly extensions: Extensions,
    private readonly access: AccessChanges,
    private readonly log: Log,
  ) {}

  async list(workspaceId: string): Promise<WorkspaceMember[]> {
    const members = await this.db.run(workspaceId, (tx) =>
      tx.membership.findMany({
        where: { workspaceId },
        include: { user: true },
        orderBy: { createdAt: 'asc' },
      }),
    );
    return members.map(toMember);
  }

  setRole(workspaceId: string, userId: string, role: Role): Promise<WorkspaceMember> {
    return this.db.run(workspaceId, async (tx) => {
      if (role !== 'admin') {
        await requireAnotherAdmin(tx, workspaceId, userId);
        // Or they could regain the role through a link of their own.
        await tx.invitation.deleteMany({ where: { workspaceId, invitedBy: userId } });
      }
      const where = { workspaceId_userId: { workspaceId, userId } };
      return toMember(await tx.membership.update({ where, data: { role }, include: { user: true } }));
    });
  }

  async remove(workspaceId: string, userId: string): Promise<void> {
    await this.depart(workspaceId, async (tx) => {
      await requireAnotherAdmin(tx, workspaceId, userId);
      return [userId];
    });
    this.access.announce(userId);
  }

  /** Marks a workspace as deleted, and removes every member and invitation. */
  async dissolve(workspaceId: string): Promise<void> {
    await this.depart(workspaceId, async (tx) => {
      await tx.workspace.update({ where: { id: workspaceId }, data: { deletedAt: new Date() } });
      await tx.invitation.deleteMany({ where: { workspaceId } });
      return (await tx.membership.findMany({ where: { workspaceId } })).map(({ userId }) => userId);
    });
  }

  private async depart(workspaceId: string, choose: (tx: Tx) => Promise<string[]>): Promise<void> {
    const afterCommit = await this.db.run(workspaceId, async (tx) => {
      const steps = [];
      for (const userId of await choose(tx)) {
        for (const departure of this.extensions.of(memberDepartures)) {
          steps.push({ userId, step: await departure.departed(tx, workspaceId, userId) });
        }
        await tx.membership.delete({ where: { workspaceId_userId: { workspaceId, userId } } });
      }
      return steps;
    });
    for (const { userId, step } of afterCommit) {
      if (!step) continue;
      await step().catch((error: unknown) =>
        this.log.error("clearing a member's things failed", { workspaceId, userId, error }),
      );
    }
  }
}

async function requireAnotherAdmin(tx: Tx, workspaceId: string, userId: string): Promise<void> {
  // Two admins who step down at the same moment take turns.
  await lockWorkspace(tx, workspaceId);
  const admins = await tx.membership.findMany({
    where: { workspaceId, role: 'admin', user: { deactivatedAt: null } },
    take: 2,
  });
  if (admins.length === 1 && admins[0]?.userId === userId) {
    throw conflict(
      'last_admin',
      'A workspace needs an admin, and this is its last.',
      'Make someone else an admin first.',
    );
  }
}

function toMember({ user, role, createdAt }: Membership & { user: User }): WorkspaceMember {
  return {
    id: user.id,
    name: user.name,
    email: user.email,
    role: role as Role,
    deactivated: user.deactivatedAt !== null,
    joinedAt: createdAt.toISOString(),
  };
}
