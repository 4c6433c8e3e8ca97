import { Injectable } from '@nestjs/common';
import type { PasswordReset, ResetLink } from '#contracts/accounts';
import { SystemDb } from '#db';
import { conflict, invalid, notFound } from '#errors';
import { Mailer } from '#mailer';
import { Clock, Log, SecretBox, Settings } from '#platform';
import { Attempts } from './attempts.ts';
import { CodeCheck } from './code-check.ts';
import { lockUser } from './locks.ts';
import { hashPassword } from './password-hash.ts';
import { findPassword } from './password.service.ts';
import { makeResetLink, readResetToken } from './reset-link.ts';
import { Revocation } from './revocation.ts';

@Injectable()
export class PasswordResetService {
  constructor(
    private readonly db: SystemDb,
    private readonly attempts: Attempts,
    private readonly codes: CodeCheck,
    private readonly revocation: Revocation,
    private readonly mailer: Mailer,
    private readonly box: SecretBox,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** It answers before it looks for the account, so that neither the reply nor its timing tells. */
  async request(email: string, address: string | undefined): Promise<void> {
    if (!this.mailer.available) {
      throw conflict('mail_unavailable', 'Roost sends no mail here.', 'Ask the operator for a reset link.');
    }
    await this.attempts.count({ action: 'reset', email, address });
    this.log.background('mailing a reset link', this.mailLink(email));
  }

  async linkFor(operatorId: string, email: string): Promise<ResetLink> {
    const account = await findPassword(this.db.installation, email);
    if (!account) throw notFound('active account with a password');
    this.log.info('an operator made a reset link', { operatorId, userId: account.userId });
    return this.link(email);
  }

  /** Ends every way in to the account, since whoever knew the old password could have made some. */
  async complete(
    { token, password, code }: PasswordReset,
    address: string | undefined,
  ): Promise<{ userId: string }> {
    const refusal = invalid(
      'link_invalid',
      'This reset link is incomplete, has expired or has been used.',
      'Ask for a new one.',
    );
    const claim = readResetToken(this.box, token, this.clock.now());
    const account = claim && (await findPassword(this.db.installation, claim.email));
    if (!account) throw refusal;

    const { userId } = account;
    const unused = { userId, changedAt: { lt: claim.issuedAt } };
    if (!(await this.db.installation.password.count({ where: unused }))) throw refusal;
    // Whoever reads the account's mail has one factor, not both.
    if (!claim.dropsSecondFactor) await this.codes.require(userId, code);
    const hash = await hashPassword(password);
    // The link may come from a machine whose clock is ahead.
    const changedAt = new Date(Math.max(this.clock.now().getTime(), claim.issuedAt.getTime()));
    const { afterCommit } = await this.db.across('password reset', async (tx) => {
      // So that a token that is being made this moment is revoked too.
      await lockUser(tx, userId);
      const { count } = await tx.password.updateMany({ where: unused, data: { hash, changedAt } });
      if (count === 0) throw refusal;
      if (claim.dropsSecondFactor) await tx.secondFactor.deleteMany({ where: { userId } });
      return this.revocation.revokeAll(tx, userId);
    });
    await afterCommit();
    await this.attempts.unlock({ action: 'sign-in', email: claim.email, address });
    return { userId };
  }

  private link(email: string): ResetLink {
    return makeResetLink(this.box, this.settings.publicUrl, { email, issuedAt: this.clock.now() });
  }

  private async mailLink(email: string): Promise<void> {
    if (!(await findPassword(this.db.installation, email))) return;
    await this.mailer.send({
      to: email,
      subject: 'Reset your Roost password',
      text: [
        'Choose a new password with this link. It works once, for an hour.',
        this.link(email).url,
        'If you did not ask for it, ignore this message: your password stays as it is.',
      ].join('\n\n'),
    });
  }
}
