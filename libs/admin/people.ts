import { Injectable } from '@nestjs/common';
import { SecondFactorService } from '#accounts';
import type { AdminPerson, AdminSearch, ChangedPerson, PersonChange } from '#contracts/admin';
import { Id } from '#contracts/common';
import { isUniqueViolation, newestFirst, type Page, SystemDb, toPage, type Tx, type User } from '#db';
import { conflict, forbidden, notFound } from '#errors';
import { Clock, Log } from '#platform';
import { Deactivation, type Effects } from './deactivation.ts';

@Injectable()
export class People {
  constructor(
    private readonly db: SystemDb,
    private readonly deactivation: Deactivation,
    private readonly factors: SecondFactorService,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async list({ search = '', ...page }: AdminSearch): Promise<Page<AdminPerson>> {
    const text = { contains: search.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } as const;
    const where = Id.safeParse(search).success ? { id: search } : { OR: [{ email: text }, { name: text }] };
    const users = await this.db.installation.user.findMany(newestFirst(page, where));
    const guarded = await this.withSecondFactor(users);
    return toPage(
      page,
      users.map((user) => toPerson(user, guarded)),
    );
  }

  async change(operatorId: string, id: string, change: PersonChange): Promise<ChangedPerson> {
    const { user, effects } = await this.db.across('admin area', (tx) => this.apply(tx, id, change));
    await effects?.afterCommit();
    const { isOperator, deactivated } = change;
    const ended = deactivated ? effects?.ended : undefined;
    this.log.info('an operator changed a person', { operatorId, userId: id, isOperator, deactivated, ended });
    return { ...toPerson(user, await this.withSecondFactor([user])), ended };
  }

  async resetSecondFactor(operatorId: string, id: string): Promise<void> {
    if (!(await this.db.installation.user.count({ where: { id } }))) throw notFound('person');
    if (id.toLowerCase() === operatorId) {
      throw forbidden(
        'own_second_factor',
        'Removing your own second factor takes your password and a code.',
        'Do it in your account settings, or ask another operator.',
      );
    }
    await this.factors.reset(id);
    this.log.info('an operator reset a second factor', { operatorId, userId: id });
  }

  private async apply(
    tx: Tx,
    id: string,
    { isOperator, deactivated, email }: PersonChange,
  ): Promise<{ user: User; effects?: Effects }> {
    // Two operators who remove each other at the same moment take turns.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended('operators', 0))`;
    const before = await tx.user.findUnique({ where: { id } });
    if (!before) throw notFound('person');
    const deactivatedAt =
      (deactivated ?? before.deactivatedAt) ? (before.deactivatedAt ?? this.clock.now()) : null;
    const user = await tx.user
      .update({ where: { id }, data: { isOperator, deactivatedAt, email } })
      .catch(explainClash);
    await requireAnOperator(tx);
    if (deactivated) return { user, effects: await this.deactivation.cutOff(tx, user.id) };
    const isBack = before.deactivatedAt && !deactivatedAt;
    return { user, effects: isBack ? await this.deactivation.letBackIn(tx, user.id) : undefined };
  }

  private async withSecondFactor(users: User[]): Promise<Set<string>> {
    const factors = await this.db.installation.secondFactor.findMany({
      where: { userId: { in: users.map(({ id }) => id) }, confirmed: true },
      select: { userId: true },
    });
    return new Set(factors.map(({ userId }) => userId));
  }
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

function toPerson(
  { id, name, email, isOperator, deactivatedAt, createdAt }: User,
  withSecondFactor: Set<string>,
): AdminPerson {
  return {
    id,
    name,
    email,
    isOperator,
    deactivated: deactivatedAt !== null,
    secondFactor: withSecondFactor.has(id),
    createdAt: createdAt.toISOString(),
  };
}
