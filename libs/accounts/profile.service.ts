import { Injectable } from '@nestjs/common';
import type { Me } from '#contracts/accounts';
import { SystemDb } from '#db';
import type { Actor } from '#http';
import { refuseConfined, toWorkspace } from './workspace.service.ts';

@Injectable()
export class ProfileService {
  constructor(private readonly db: SystemDb) {}

  async describe({ userId, onlyWorkspaceId }: Pick<Actor, 'userId' | 'onlyWorkspaceId'>): Promise<Me> {
    const { memberships, ...user } = await this.db.across('profile', (tx) =>
      tx.user.findUniqueOrThrow({
        where: { id: userId },
        include: {
          memberships: {
            where: { workspaceId: onlyWorkspaceId },
            include: { workspace: true },
            orderBy: { createdAt: 'asc' },
          },
        },
      }),
    );
    return { user, workspaces: memberships.map(({ workspace, role }) => toWorkspace(workspace, role)) };
  }

  async rename(actor: Actor, name: string): Promise<Me> {
    refuseConfined(actor);
    await this.db.installation.user.update({ where: { id: actor.userId }, data: { name } });
    return this.describe(actor);
  }
}
