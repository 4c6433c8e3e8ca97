import { type DeactivationHook, deactivationHooks } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';

@Extends(deactivationHooks)
export class KeyDeactivation implements DeactivationHook {
  async deactivated(tx: Tx, userId: string): Promise<{ ended: { sshKeys: number } }> {
    const sshKeys = await tx.$executeRaw`
      DELETE FROM ssh_keys k USING bots b WHERE b.id = k.bot_id AND b.owner_id = ${userId}::uuid`;
    return { ended: { sshKeys } };
  }
}
