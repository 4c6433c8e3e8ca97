import { type Revoked, type Revoker, waysIn } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';

@Extends(waysIn)
export class KeyRevoker implements Revoker {
  async revoke(tx: Tx, userId: string): Promise<Revoked> {
    const sshKeys = await tx.$executeRaw`
      DELETE FROM ssh_keys k USING bots b WHERE b.id = k.bot_id AND b.owner_id = ${userId}::uuid`;
    return { ended: { sshKeys } };
  }
}
