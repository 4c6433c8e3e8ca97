import { Injectable } from '@nestjs/common';
import type { PasswordChange, SignIn } from '#contracts/accounts';
import { SystemDb, type Tx } from '#db';
import { invalid, type RoostError } from '#errors';
import type { Actor } from '#http';
import { Clock } from '#platform';
import { type Attempt, Attempts } from './attempts.ts';
import { hashPassword, passwordMatches } from './password-hash.ts';
import { endOtherSessions } from './session.service.ts';

export interface StoredPassword {
  userId: string;
  hash: string;
}

/** Finds nothing for a deactivated person, nor for one who signs in without a password. */
export async function findPassword(tx: Tx, email: string): Promise<StoredPassword | undefined> {
  const [found] = await tx.$queryRaw<StoredPassword[]>`
    SELECT u.id AS "userId", p.hash FROM users u JOIN passwords p ON p.user_id = u.id
    WHERE u.email = ${email} AND u.deactivated_at IS NULL`;
  return found;
}

@Injectable()
export class PasswordService {
  constructor(
    private readonly db: SystemDb,
    private readonly attempts: Attempts,
    private readonly clock: Clock,
  ) {}

  /** What the password matched, if it is right. */
  async check({ email, password }: SignIn, address: string | undefined): Promise<StoredPassword | undefined> {
    const attempt: Attempt = { action: 'sign-in', email, address };
    await this.attempts.count(attempt);
    const found = await findPassword(this.db.installation, email);
    if (!(await passwordMatches(found?.hash, password))) return undefined;
    await this.attempts.forgive(attempt);
    return found;
  }

  /** For a change that being signed in is not enough for. */
  async confirm(userId: string, password: string, address: string | undefined): Promise<StoredPassword> {
    const { email } = await this.db.installation.user.findUniqueOrThrow({ where: { id: userId } });
    const current = await this.check({ email, password }, address);
    if (!current) throw wrongPassword();
    return current;
  }

  async change(actor: Actor, change: PasswordChange, address: string | undefined): Promise<void> {
    const current = await this.confirm(actor.userId, change.currentPassword, address);
    const hash = await hashPassword(change.newPassword);
    await this.db.across('password change', async (tx) => {
      const { count } = await tx.password.updateMany({
        where: current,
        data: { hash, changedAt: this.clock.now() },
      });
      if (count === 0) throw wrongPassword();
      await endOtherSessions(tx, actor);
    });
  }
}

function wrongPassword(): RoostError {
  return invalid('wrong_password', 'The current password is wrong.', 'Try again, or reset your password.');
}
