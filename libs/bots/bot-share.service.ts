import { Injectable } from '@nestjs/common';
import type { BotShare } from '#contracts/bots';
import { TenantDb, type Tx } from '#db';
import type { Member } from '#http';
import { extensionPoint, Extensions } from '#platform';
import { BotChanges } from './bot-changes.ts';

/** Removes what a person attached to a bot that is no longer shared with them. */
export interface UnshareHook {
  unshared(tx: Tx, botId: string, userId: string): Promise<void>;
}

export const unshareHooks = extensionPoint<UnshareHook>();

@Injectable()
export class BotShareService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly extensions: Extensions,
  ) {}

  async list({ workspaceId }: Member, botId: string): Promise<{ items: BotShare[] }> {
    const items = await this.db.run(
      workspaceId,
      (tx) => tx.$queryRaw<BotShare[]>`
        SELECT u.id AS "userId", u.name, u.email FROM bot_shares s JOIN users u ON u.id = s.user_id
        WHERE s.bot_id = ${botId}::uuid ORDER BY u.name`,
    );
    return { items };
  }

  async share({ workspaceId, userId: ownerId }: Member, botId: string, userId: string): Promise<void> {
    if (userId === ownerId) return;
    await this.db.run(workspaceId, (tx) =>
      tx.botShare.createMany({ data: { workspaceId, botId, userId }, skipDuplicates: true }),
    );
  }

  unshare({ workspaceId }: Member, botId: string, userId: string): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      const { count } = await tx.botShare.deleteMany({ where: { botId, userId } });
      if (count === 0) return;
      for (const hook of this.extensions.of(unshareHooks)) await hook.unshared(tx, botId, userId);
      affects(botId);
    });
  }
}
