import { Injectable } from '@nestjs/common';
import type { Ended } from '#contracts/admin';
import type { Tx } from '#db';
import { AccessChanges } from '#http';
import { extensionPoint, Extensions } from '#platform';

export interface Revoked {
  /** Counts for the operator. */
  ended: Partial<Ended>;
  afterCommit?: () => Promise<void>;
}

/** Ends one thing that a person has set up, so that it stays ended. */
export interface Revoker {
  /** `tx` sees every workspace. */
  revoke(tx: Tx, userId: string): Promise<Revoked>;
}

/** What lets its holder in without the password. A password reset ends it, and so does a deactivation. */
export const waysIn = extensionPoint<Revoker>();
/** What only a deactivation ends. */
export const deactivationHooks = extensionPoint<Revoker>();

@Injectable()
export class Revocation {
  constructor(
    private readonly extensions: Extensions,
    private readonly access: AccessChanges,
  ) {}

  /** Ends every way in to the account, and whatever `more` stand for. */
  async revokeAll(tx: Tx, userId: string, more: readonly Revoker[] = []): Promise<Required<Revoked>> {
    const done: Revoked[] = [];
    for (const revoker of [...this.extensions.of(waysIn), ...more])
      done.push(await revoker.revoke(tx, userId));
    // Last, because deleting a login takes the MCP clients that ran under it.
    const ended = await revokeOwn(tx, userId);
    for (const each of done) Object.assign(ended, each.ended);
    return {
      ended,
      afterCommit: async () => {
        this.access.announce(userId);
        await Promise.all(done.flatMap(({ afterCommit }) => afterCommit?.() ?? []));
      },
    };
  }
}

async function revokeOwn(tx: Tx, userId: string): Promise<Partial<Ended>> {
  const revoke = async (kind: string): Promise<number> =>
    (await tx.credential.deleteMany({ where: { userId, kind } })).count;
  await tx.invitation.deleteMany({ where: { invitedBy: userId } });
  await tx.noticeSetting.updateMany({
    where: { userId },
    data: { webhookOrigin: null, sealedWebhook: null },
  });
  // A paired phone commands the bot as a session does, and the platform would deliver what it wrote meanwhile.
  const chats = await tx.$executeRaw`
    WITH theirs AS (SELECT a.id FROM chat_accounts a JOIN bots b ON b.id = a.bot_id WHERE b.owner_id = ${userId}::uuid),
      codes AS (DELETE FROM chat_pairing_codes WHERE account_id IN (SELECT id FROM theirs))
    DELETE FROM chats WHERE account_id IN (SELECT id FROM theirs)`;
  return { sessions: await revoke('session'), tokens: await revoke('token'), chats };
}
