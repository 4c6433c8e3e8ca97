import { Injectable } from '@nestjs/common';
import { deactivationHooks } from '#accounts';
import { BotChanges } from '#bots';
import type { Ended } from '#contracts/admin';
import type { Tx } from '#db';
import { AccessChanges } from '#http';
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
    private readonly access: AccessChanges,
    private readonly notices: Notices,
  ) {}

  async cutOff(tx: Tx, userId: string): Promise<Effects> {
    const ended: Ended = { ...NOTHING };
    const steps: (() => Promise<void>)[] = [];
    // First, because deleting a login takes the MCP clients that ran under it.
    for (const hook of this.extensions.of(deactivationHooks)) {
      const done = await hook.deactivated(tx, userId);
      Object.assign(ended, done.ended);
      if (done.afterCommit) steps.push(done.afterCommit);
    }
    Object.assign(ended, await endWaysIn(tx, userId), await endWaysOut(tx, userId));
    const bots = await botsThatDependOn(tx, userId);
    await this.changes.raiseRevision(
      tx,
      bots.map(({ id }) => id),
    );
    return {
      ended,
      afterCommit: async () => {
        this.access.announce(userId);
        await Promise.all([
          ...steps.map((step) => step()),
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

async function endWaysIn(tx: Tx, userId: string): Promise<Partial<Ended>> {
  const revoke = async (kind: string): Promise<number> =>
    (await tx.credential.deleteMany({ where: { userId, kind } })).count;
  await tx.invitation.deleteMany({ where: { invitedBy: userId } });
  // A paired phone commands the bot as a session does, and the platform would deliver what it wrote meanwhile.
  const chats = await tx.$executeRaw`
    WITH theirs AS (SELECT a.id FROM chat_accounts a JOIN bots b ON b.id = a.bot_id WHERE b.owner_id = ${userId}::uuid),
      codes AS (DELETE FROM chat_pairing_codes WHERE account_id IN (SELECT id FROM theirs))
    DELETE FROM chats WHERE account_id IN (SELECT id FROM theirs)`;
  return { sessions: await revoke('session'), tokens: await revoke('token'), chats };
}

async function endWaysOut(tx: Tx, userId: string): Promise<Partial<Ended>> {
  await tx.noticeSetting.updateMany({
    where: { userId },
    data: { webhookOrigin: null, sealedWebhook: null },
  });
  // A colleague's bot may have been granted one.
  const { count } = await tx.connection.updateMany({
    where: { ownerId: userId, enabled: true },
    data: { enabled: false, revision: { increment: 1 } },
  });
  return { connections: count };
}

function botsThatDependOn(tx: Tx, userId: string): Promise<{ id: string; workspaceId: string }[]> {
  return tx.$queryRaw`
    SELECT id, workspace_id AS "workspaceId" FROM bots WHERE owner_id = ${userId}::uuid
    UNION SELECT g.bot_id, g.workspace_id FROM connections c JOIN connection_grants g ON g.connection_id = c.id
    WHERE c.owner_id = ${userId}::uuid`;
}
