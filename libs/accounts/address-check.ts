import { createHmac } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Secret, TOTP } from 'otpauth';
import { z } from 'zod';
import { SystemDb } from '#db';
import { Mailer } from '#mailer';
import { Clock, SecretBox, Settings } from '#platform';
import { codeNeeded, tidyCode, wrongCode } from './codes.ts';

const Choice = z.object({ ROOST_CONFIRM_ADDRESSES: z.enum(['on', 'off']).default('on') });
/** A code also works in the next period, so for at least this long. */
const PERIOD_MINUTES = 15;

/**
 * Has a newcomer show that they read the address's mail. Only that mail says whether the address has an account,
 * so a stranger learns nothing from signing up with it. Codes come from the master key, so nothing is stored.
 */
@Injectable()
export class AddressCheck {
  private readonly enabled: boolean;

  constructor(
    private readonly db: SystemDb,
    private readonly mailer: Mailer,
    private readonly box: SecretBox,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    this.enabled = mailer.available && settings.read(Choice).ROOST_CONFIRM_ADDRESSES === 'on';
  }

  /** Without a code, it mails one and throws. */
  async require(email: string, code: string | undefined): Promise<void> {
    if (!this.enabled) return;
    const key = createHmac('sha256', this.box.signingKey('address check')).update(email).digest('hex');
    const codes = new TOTP({ secret: Secret.fromHex(key), digits: 8, period: PERIOD_MINUTES * 60 });
    const timestamp = this.clock.now().getTime();
    if (!code) {
      await this.mail(email, codes.generate({ timestamp }));
      throw codeNeeded(`A message is on its way to ${email}.`, 'Enter the code from it.');
    }
    const token = tidyCode(code);
    if (/^\d{8}$/.test(token) && codes.validate({ token, timestamp, window: 1 }) !== null) return;
    throw wrongCode('Check the message, or start again for a new one.');
  }

  private async mail(to: string, code: string): Promise<void> {
    const { publicUrl } = this.settings;
    const isTaken = (await this.db.installation.user.count({ where: { email: to } })) > 0;
    const news = isTaken
      ? `This address has an account already, so it needs no code. Sign in, or reset your password, at ${publicUrl}`
      : `Your code for ${publicUrl} is ${code}. It works for ${PERIOD_MINUTES} minutes.`;
    await this.mailer.send({
      to,
      subject: 'Signing up for Roost',
      text: `${news}\n\nIf you did not ask for an account, ignore this message.`,
    });
  }
}
