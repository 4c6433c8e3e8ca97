import { relationToBot } from '#bots';
import type { Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';

/** Only its owner sees a connection. */
@Extends(resourceAccess)
export class ConnectionAccess implements ResourceAccess {
  readonly param = 'connectionId';
  readonly noun = 'connection';

  async relation(tx: Tx, { userId: ownerId }: Member, id: string): Promise<Relation | undefined> {
    return (await tx.connection.count({ where: { id, ownerId } })) ? 'owner' : undefined;
  }
}

/** Either side can end a grant: the connection's owner or the bot's. */
@Extends(resourceAccess)
export class GrantAccess implements ResourceAccess {
  readonly param = 'grantId';
  readonly noun = 'grant';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    const grant = await tx.connectionGrant.findUnique({
      where: { id },
      include: { connection: { select: { ownerId: true } } },
    });
    if (!grant) return undefined;
    return grant.connection.ownerId === userId ? 'owner' : relationToBot(tx, userId, grant.botId);
  }
}
