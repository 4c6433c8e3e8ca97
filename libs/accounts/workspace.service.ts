import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Role, Workspace } from '#contracts/accounts';
import { SystemDb, TenantDb, type Tx, type Workspace as WorkspaceRow } from '#db';
import { conflict, forbidden } from '#errors';
import type { Actor, Member } from '#http';
import { Settings } from '#platform';
import { lockUser } from './locks.ts';

const MAX_WORKSPACES = 50;
const MAX_MEMBERS = 5000;

const Limits = z.object({ ROOST_WORKSPACES_PER_PERSON: z.coerce.number().int().min(0).default(3) });

@Injectable()
export class WorkspaceService {
  private readonly perPerson: number;

  constructor(
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    settings: Settings,
  ) {
    this.perPerson = settings.read(Limits).ROOST_WORKSPACES_PER_PERSON;
  }

  create(actor: Actor, name: string): Promise<Workspace> {
    refuseConfined(actor);
    return this.system.across('workspace creation', async (tx) => {
      const workspace = await createWorkspace(tx, actor.userId, name);
      const { workspacesMade } = await tx.user.findUniqueOrThrow({ where: { id: actor.userId } });
      if (actor.isOperator || workspacesMade <= this.perPerson) return workspace;
      throw conflict(
        'workspace_quota_reached',
        `One person can make ${this.perPerson} workspaces here, counting deleted ones.`,
        'Ask the operator to make one and invite you.',
      );
    });
  }

  async get({ workspaceId: id, role }: Member): Promise<Workspace> {
    return toWorkspace(
      await this.db.run(id, (tx) => tx.workspace.findUniqueOrThrow({ where: { id } })),
      role,
    );
  }

  async rename({ workspaceId: id, role }: Member, name: string): Promise<Workspace> {
    return toWorkspace(
      await this.db.run(id, (tx) => tx.workspace.update({ where: { id }, data: { name } })),
      role,
    );
  }
}

/** Needs a transaction that sees every workspace. */
export async function createWorkspace(tx: Tx, userId: string, name: string): Promise<Workspace> {
  await tx.user.update({ where: { id: userId }, data: { workspacesMade: { increment: 1 } } });
  const { id } = await tx.workspace.create({ data: { name } });
  return joinWorkspace(tx, { workspaceId: id, userId, role: 'admin' });
}

/** Needs a transaction that sees every workspace. A member keeps the role that they have. */
export async function joinWorkspace(
  tx: Tx,
  joining: { workspaceId: string; userId: string; role: Role },
): Promise<Workspace> {
  const { workspaceId, userId } = joining;
  await lockUser(tx, userId);
  const { workspace, role } = await tx.membership.upsert({
    where: { workspaceId_userId: { workspaceId, userId } },
    create: joining,
    update: {},
    include: { workspace: true },
  });
  if ((await tx.membership.count({ where: { userId } })) > MAX_WORKSPACES) {
    throw conflict('too_many_workspaces', `You can be in ${MAX_WORKSPACES} workspaces.`, 'Leave one first.');
  }
  if ((await tx.membership.count({ where: { workspaceId } })) > MAX_MEMBERS) {
    throw conflict(
      'workspace_full',
      `A workspace can have ${MAX_MEMBERS} members.`,
      'Ask an admin to make room.',
    );
  }
  return toWorkspace(workspace, role);
}

/** For what changes the account as a whole. */
export function refuseConfined(actor: Actor): void {
  if (!actor.onlyWorkspaceId) return;
  throw forbidden('token_confined', 'This token is confined to one workspace.', 'Use one that is not.');
}

export function toWorkspace({ id, name, suspendedAt }: WorkspaceRow, role: string): Workspace {
  return { id, name, role: role as Role, suspended: suspendedAt !== null };
}
