import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { AdminPerson, AdminSearch, PersonChange } from '#contracts/admin';
import { Id } from '#contracts/common';
import { isUniqueViolation, newestFirst, type Page, SystemDb, toPage, type Tx, type User } from '#db';
import { conflict, notFound } from '#errors';
import { Clock, Log } from '#platform';

@Injectable()
export class People {
  constructor(
    private readonly db: SystemDb,
    private readonly changes: BotChanges,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async list({ search = '', ...page }: AdminSearch): Promise<Page<AdminPerson>> {
    const text = { contains: search.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } as const;
    const where = Id.safeParse(search).success ? { id: search } : { OR: [{ email: text }, { name: text }] };
    return toPage(page, (await this.db.installation.user.findMany(newestFirst(page, where))).map(toPerson));
  }

  async change(
    operatorId: string,
    id: string,
    { isOperator, deactivated, email }: PersonChange,
  ): Promise<AdminPerson> {
    const { user, bots } = await this.db.across('admin area', async (tx) => {
      // Two operators who remove each other at the same moment take turns.
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended('operators', 0))`;
      const deactivatedAt = deactivated ? this.clock.now() : deactivated === false ? null : undefined;
      if (!(await tx.user.count({ where: { id } }))) throw notFound('person');
      const user = await tx.user
        .update({ where: { id }, data: { isOperator, deactivatedAt, email } })
        .catch(explainClash);
      await requireAnOperator(tx);
      if (deactivated === undefined) return { user, bots: [] };
      if (deactivated) await cutOff(tx, id);
      const bots = await botsThatDependOn(tx, id);
      await this.changes.raiseRevision(
        tx,
        bots.map((bot) => bot.id),
      );
      return { user, bots };
    });
    await Promise.all(bots.map((bot) => this.changes.announce(bot.workspaceId, [bot.id])));
    this.log.info('an operator changed a person', { operatorId, userId: id, isOperator, deactivated });
    return toPerson(user);
  }
}

/** What must not come back with a reactivation. The core bars their bots, and so whatever else those do. */
async function cutOff(tx: Tx, userId: string): Promise<void> {
  await tx.credential.deleteMany({ where: { userId } });
  await tx.mcpClient.deleteMany({ where: { userId } });
  await tx.invitation.deleteMany({ where: { invitedBy: userId } });
  await tx.$executeRaw`DELETE FROM ssh_keys WHERE bot_id IN (SELECT id FROM bots WHERE owner_id = ${userId}::uuid)`;
  // A colleague's bot may have been granted one.
  await tx.connection.updateMany({
    where: { ownerId: userId },
    data: { enabled: false, revision: { increment: 1 } },
  });
}

function botsThatDependOn(tx: Tx, userId: string): Promise<{ id: string; workspaceId: string }[]> {
  return tx.$queryRaw`
    SELECT id, workspace_id AS "workspaceId" FROM bots WHERE owner_id = ${userId}::uuid
    UNION SELECT g.bot_id, g.workspace_id FROM connections c JOIN connection_grants g ON g.connection_id = c.id
    WHERE c.owner_id = ${userId}::uuid`;
}

async function requireAnOperator(tx: Tx): Promise<void> {
  if (await tx.user.count({ where: { isOperator: true, deactivatedAt: null } })) return;
  throw conflict(
    'last_operator',
    'Roost needs an operator, and this is its last.',
    'Make someone else an operator first.',
  );
}

function explainClash(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  throw conflict('email_unavailable', 'Another account has that address.', 'Choose a different one.');
}

function toPerson({ id, name, email, isOperator, deactivatedAt, createdAt }: User): AdminPerson {
  return {
    id,
    name,
    email,
    isOperator,
    deactivated: deactivatedAt !== null,
    createdAt: createdAt.toISOString(),
  };
}
