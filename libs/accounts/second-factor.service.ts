import { Injectable } from '@nestjs/common';
import { Secret, TOTP } from 'otpauth';
import type {
  BothFactors,
  RecoveryCodes,
  SecondFactorSecret,
  SecondFactorStatus,
} from '#contracts/second-factor';
import { SystemDb } from '#db';
import { conflict, type RoostError } from '#errors';
import type { Actor } from '#http';
import { Mailer } from '#mailer';
import { Clock, Log, SecretBox, Settings } from '#platform';
import { CodeCheck, secretContextOf } from './code-check.ts';
import { hashRecoveryCode, newRecoveryCodes, stepOf, wrongCode } from './codes.ts';
import { lockUser } from './locks.ts';
import { PasswordService } from './password.service.ts';
import { endOtherSessions } from './session.service.ts';
import { refuseConfined } from './workspace.service.ts';

/** Switching a second factor on and off. A stolen session or token is not enough for either. */
@Injectable()
export class SecondFactorService {
  constructor(
    private readonly db: SystemDb,
    private readonly passwords: PasswordService,
    private readonly codes: CodeCheck,
    private readonly mailer: Mailer,
    private readonly box: SecretBox,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async status(userId: string): Promise<SecondFactorStatus> {
    const { secondFactor, password } = this.db.installation;
    const factor = await secondFactor.findUnique({ where: { userId, confirmed: true } });
    if (factor) return { state: 'on', recoveryCodesLeft: factor.recoveryHashes.length };
    return {
      state: (await password.count({ where: { userId } })) ? 'off' : 'no_password',
      recoveryCodesLeft: 0,
    };
  }

  /** Nothing changes for the account until `confirm`. */
  async start(actor: Actor, password: string, address: string): Promise<SecondFactorSecret> {
    refuseConfined(actor);
    const { userId } = actor;
    await this.passwords.confirm(userId, password, address);
    const secret = new Secret({ size: 20 });
    const sealedSecret = this.box.seal(secret.base32, secretContextOf(userId));
    await this.db.across('second factor', async (tx) => {
      await lockUser(tx, userId);
      await tx.secondFactor.deleteMany({ where: { userId, confirmed: false } });
      const { count } = await tx.secondFactor.createMany({
        data: { userId, sealedSecret },
        skipDuplicates: true,
      });
      if (count === 0)
        throw conflict(
          'second_factor_on',
          'You have a second factor already.',
          'To change it, remove it first.',
        );
    });
    const issuer = `Roost (${new URL(this.settings.publicUrl).hostname.replaceAll(':', '-')})`;
    const app = new TOTP({ issuer, label: await this.addressOf(userId), secret });
    return { secret: secret.base32, uri: app.toString() };
  }

  async confirm(actor: Actor, code: string): Promise<RecoveryCodes> {
    refuseConfined(actor);
    const { userId } = actor;
    const recoveryCodes = newRecoveryCodes();
    await this.db.across('second factor', async (tx) => {
      await lockUser(tx, userId);
      const waiting = await tx.secondFactor.findUnique({ where: { userId, confirmed: false } });
      if (!waiting)
        throw conflict('nothing_to_confirm', 'No second factor is being set up.', 'Start the set-up first.');
      const secret = this.box.open(waiting.sealedSecret, secretContextOf(userId));
      const lastStep = stepOf(secret, code, this.clock.now(), 0);
      if (!lastStep) throw wrongCode("Enter the app's present code, and check that its clock is right.");
      await tx.secondFactor.update({
        where: { userId },
        data: { confirmed: true, lastStep, recoveryHashes: recoveryCodes.map(hashRecoveryCode) },
      });
      await endOtherSessions(tx, actor);
    });
    this.tell(userId, 'added to');
    return { recoveryCodes };
  }

  async renewRecoveryCodes(actor: Actor, proof: BothFactors, address: string): Promise<RecoveryCodes> {
    await this.requireBoth(actor, proof, address);
    const recoveryCodes = newRecoveryCodes();
    await this.db.installation.secondFactor.update({
      where: { userId: actor.userId, confirmed: true },
      data: { recoveryHashes: recoveryCodes.map(hashRecoveryCode) },
    });
    return { recoveryCodes };
  }

  async remove(actor: Actor, proof: BothFactors, address: string): Promise<void> {
    await this.requireBoth(actor, proof, address);
    await this.reset(actor.userId);
  }

  /** With no proof: the caller has had it, or is an operator. */
  async reset(userId: string): Promise<void> {
    const { count } = await this.db.installation.secondFactor.deleteMany({
      where: { userId, confirmed: true },
    });
    if (count === 0) throw hasNone();
    this.tell(userId, 'removed from');
  }

  private async requireBoth(actor: Actor, { password, code }: BothFactors, address: string): Promise<void> {
    refuseConfined(actor);
    if ((await this.status(actor.userId)).state !== 'on') throw hasNone();
    await this.passwords.confirm(actor.userId, password, address);
    await this.codes.require(actor.userId, code);
  }

  private tell(userId: string, change: 'added to' | 'removed from'): void {
    this.log.info(`a second factor was ${change} an account`, { userId });
    if (!this.mailer.available) return;
    const subject = `A second factor was ${change} your Roost account`;
    const text = `${subject} at ${this.settings.publicUrl}.\n\nIf you did not ask for this, tell its operator at once.`;
    const sending = this.addressOf(userId).then((to) => this.mailer.send({ to, subject, text }));
    this.log.background('mailing a change of second factor', sending, { userId });
  }

  private async addressOf(id: string): Promise<string> {
    return (await this.db.installation.user.findUniqueOrThrow({ where: { id } })).email;
  }
}

function hasNone(): RoostError {
  return conflict(
    'second_factor_off',
    'This account has no second factor.',
    'Its password is enough to sign in.',
  );
}
