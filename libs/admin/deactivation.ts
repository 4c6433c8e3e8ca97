import { Injectable } from '@nestjs/common';
import { deactivationHooks, Revocation } from '#accounts';
import { BotChanges } from '#bots';
import type { Ended } from '#contracts/admin';
import type { Tx } from '#db';
import { Notices } from '#notices';
import { Extensions } from '#platform';

export interface Effects {
  ended: Ended;
  afterCommit(): Promise<void>;
}

/** What follows from a person's deactivation, beyond the bar that the core puts on their bots. */
@Injectable()
export class Deactivation {
  constructor(
    private readonly extensions: Extensions,
    private readonly changes: BotChanges,
    private readonly revocation: Revocation,
    private readonly notices: Notices,
  ) {}

  async cutOff(tx: Tx, userId: string): Promise<Effects> {
    const revoked = await this.revocation.revokeAll(tx, userId, this.extensions.of(deactivationHooks));
    // A colleague's bot may have been granted one.
    const connections = await tx.connection.updateMany({
      where: { ownerId: userId, enabled: true },
      data: { enabled: false, revision: { increment: 1 } },
    });
    const bots = await botsThatDependOn(tx, userId);
    await this.changes.raiseRevision(
      tx,
      bots.map(({ id }) => id),
    );
    return {
      ended: { ...NOTHING, ...revoked.ended, connections: connections.count },
      afterCommit: async () => {
        await Promise.all([
          revoked.afterCommit(),
          ...bots.map(({ workspaceId, id }) => this.changes.announce(workspaceId, [id])),
        ]);
      },
    };
  }

  /** They can sign in, and nothing else comes back until they say so. */
  async letBackIn(tx: Tx, userId: string): Promise<Effects> {
    // Again, for whatever a request that was under way at the deactivation has stored since.
    const effects = await this.cutOff(tx, userId);
    await tx.$executeRaw`
      INSERT INTO bot_pauses (workspace_id, bot_id)
      SELECT workspace_id, id FROM bots WHERE owner_id = ${userId}::uuid AND deleted_at IS NULL ON CONFLICT DO NOTHING`;
    for (const { workspaceId } of await tx.membership.findMany({ where: { userId } })) {
      const notice = { workspaceId, dedupeKey: `reactivated ${userId}` };
      await this.notices.resolve(tx, notice);
      await this.notices.raise(tx, {
        ...notice,
        userId,
        kind: 'account',
        title: 'Your account is active again',
        body: 'Your bots and their schedules are paused, and your connections are off, until you switch them on. Tokens, SSH keys, MCP clients, paired chats and your webhook must be set up again.',
        link: '/',
      });
    }
    return effects;
  }
}

const NOTHING: Ended = {
  sessions: 0,
  tokens: 0,
  mcpClients: 0,
  sshKeys: 0,
  chats: 0,
  connections: 0,
  schedules: 0,
};

function botsThatDependOn(tx: Tx, userId: string): Promise<{ id: string; workspaceId: string }[]> {
  return tx.$queryRaw`
    SELECT id, workspace_id AS "workspaceId" FROM bots WHERE owner_id = ${userId}::uuid
    UNION SELECT g.bot_id, g.workspace_id FROM connections c JOIN connection_grants g ON g.connection_id = c.id
    WHERE c.owner_id = ${userId}::uuid`;
}
