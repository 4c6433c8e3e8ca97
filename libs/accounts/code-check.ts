import { Injectable } from '@nestjs/common';
import { type SecondFactor, SystemDb, type Tx } from '#db';
import type { RoostError } from '#errors';
import { Clock, SecretBox, type SecretContext } from '#platform';
import { tooManyAttempts } from './attempts.ts';
import { codeNeeded, hashRecoveryCode, stepOf, wrongCode } from './codes.ts';
import { lockUser } from './locks.ts';

const FREE_FAILURES = 5;
const FIRST_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 24 * 3600_000;

export function secretContextOf(userId: string): SecretContext {
  return { workspaceId: null, record: `second-factor:${userId}` };
}

/** Asks for the second factor of someone who has shown the first: their password, or a reset link. */
@Injectable()
export class CodeCheck {
  constructor(
    private readonly db: SystemDb,
    private readonly box: SecretBox,
    private readonly clock: Clock,
  ) {}

  /** Uses the code up. It asks nothing of an account without a second factor. */
  async require(userId: string, code: string | undefined): Promise<void> {
    // Returned rather than thrown, so that a wrong guess is committed.
    const refusal = await this.db.across('second factor', async (tx) => {
      await lockUser(tx, userId);
      const factor = await tx.secondFactor.findUnique({ where: { userId, confirmed: true } });
      if (!factor) return undefined;
      if (code) return this.spend(tx, factor, code);
      return codeNeeded(
        'This account has a second factor.',
        'Enter the code from your authenticator app, or a recovery code.',
      );
    });
    if (refusal) throw refusal;
  }

  private async spend(tx: Tx, factor: SecondFactor, code: string): Promise<RoostError | undefined> {
    const { userId } = factor;
    const now = this.clock.now();
    const accept = async (used: Partial<SecondFactor>): Promise<undefined> => {
      await tx.secondFactor.update({ where: { userId }, data: { ...used, failures: 0, lockedUntil: null } });
      return undefined;
    };
    // Too long to guess, so it works during a wait: someone who has the password cannot keep the owner out.
    const hash = hashRecoveryCode(code);
    if (factor.recoveryHashes.includes(hash))
      return accept({ recoveryHashes: factor.recoveryHashes.filter((other) => other !== hash) });

    const waitMs = (factor.lockedUntil?.getTime() ?? 0) - now.getTime();
    if (waitMs > 0) return tooManyAttempts(waitMs, 'A recovery code works now.');
    const secret = this.box.open(factor.sealedSecret, secretContextOf(userId));
    const lastStep = stepOf(secret, code, now, factor.lastStep);
    if (lastStep) return accept({ lastStep });

    const failures = factor.failures + 1;
    const nextWaitMs = Math.min(FIRST_WAIT_MS * 2 ** (failures - FREE_FAILURES), LONGEST_WAIT_MS);
    const lockedUntil = failures < FREE_FAILURES ? null : new Date(now.getTime() + nextWaitMs);
    await tx.secondFactor.update({ where: { userId }, data: { failures, lockedUntil } });
    return wrongCode("Wait for your app's next code, or use a recovery code.");
  }
}
