import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import { MAX_SSH_KEYS, type NewSshKey, type SshAccess, type SshKey } from '#contracts/ssh';
import { type SshKey as KeyRow, TenantDb, type Tx } from '#db';
import { conflict, notFound } from '#errors';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import type { BotRef } from '#leases';
import { Extends } from '#platform';
import { readPublicKey } from './keys.ts';
import { SshServer } from './ssh-server.ts';

function viewOf({ id, name, fingerprint, createdAt, lastUsedAt }: KeyRow): SshKey {
  return {
    id,
    name,
    fingerprint,
    createdAt: createdAt.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
  };
}

@Injectable()
export class SshService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly server: SshServer,
  ) {}

  show({ workspaceId, botId }: BotRef): Promise<SshAccess> {
    const { endpoint } = this.server;
    return this.db.run(workspaceId, async (tx) => ({
      enabled: (await tx.sshBot.count({ where: { botId } })) > 0,
      server: endpoint ? { ...endpoint, user: botId } : null,
      keys: (await tx.sshKey.findMany({ where: { botId }, orderBy: { id: 'asc' } })).map(viewOf),
    }));
  }

  async switch({ workspaceId, botId }: BotRef, enabled: boolean): Promise<void> {
    if (enabled && !this.server.endpoint)
      throw conflict(
        'ssh_off',
        'This installation does not offer SSH.',
        'Ask the operator to set ROOST_SSH_PORT.',
      );
    await this.changes.commit(workspaceId, async (tx, affects) => {
      if (enabled) await tx.sshBot.createMany({ data: { workspaceId, botId }, skipDuplicates: true });
      else await tx.sshBot.deleteMany({ where: { botId } });
      affects(botId);
    });
  }

  addKey({ workspaceId, botId }: BotRef, given: NewSshKey): Promise<SshKey> {
    const { comment, ...key } = readPublicKey(given.publicKey);
    const data = { workspaceId, botId, ...key, name: given.name || comment || 'Unnamed key' };
    return this.changes.commit(workspaceId, async (tx, affects) => {
      if ((await tx.sshKey.count({ where: { botId } })) >= MAX_SSH_KEYS)
        throw conflict('too_many_keys', `A bot can have at most ${MAX_SSH_KEYS} keys.`, 'Remove one first.');
      const [row] = await tx.sshKey.createManyAndReturn({ data, skipDuplicates: true });
      if (!row) throw conflict('key_exists', 'This bot has that key already.', 'Use it, or add another.');
      affects(botId);
      return viewOf(row);
    });
  }

  removeKey({ workspaceId, botId }: BotRef, id: string): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      if ((await tx.sshKey.deleteMany({ where: { id, botId } })).count === 0) throw notFound('key');
      affects(botId);
    });
  }
}

@Extends(resourceAccess)
export class SshKeyAccess implements ResourceAccess {
  readonly param = 'sshKeyId';
  readonly noun = 'key';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    const key = await tx.sshKey.findUnique({ where: { id } });
    return key && (await tx.bot.count({ where: { id: key.botId, ownerId: userId } })) > 0
      ? 'owner'
      : undefined;
  }
}
