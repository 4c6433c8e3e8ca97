import { z } from 'zod';
import { Code, Password } from './accounts.ts';

export const SecondFactorStatus = z
  .object({
    state: z
      .enum(['off', 'on', 'no_password'])
      .describe(
        'An account without a password signs in through its company, which asks for its own factors.',
      ),
    recoveryCodesLeft: z.number(),
  })
  .meta({ id: 'SecondFactorStatus' });
export type SecondFactorStatus = z.infer<typeof SecondFactorStatus>;

export const SecondFactorStart = z.strictObject({ password: Password });
export type SecondFactorStart = z.infer<typeof SecondFactorStart>;

export const SecondFactorSecret = z
  .object({
    secret: z.string().describe('In base32, for typing into an authenticator app. Shown only this once.'),
    uri: z.string().describe('The same as an otpauth address, for a QR code.'),
  })
  .meta({ id: 'SecondFactorSecret' });
export type SecondFactorSecret = z.infer<typeof SecondFactorSecret>;

export const SecondFactorConfirmation = z.strictObject({ code: Code });
export type SecondFactorConfirmation = z.infer<typeof SecondFactorConfirmation>;

export const BothFactors = z.strictObject({ password: Password, code: Code });
export type BothFactors = z.infer<typeof BothFactors>;

export const RecoveryCodes = z
  .object({ recoveryCodes: z.array(z.string()).describe('Each works once. Shown only this once.') })
  .meta({ id: 'RecoveryCodes' });
export type RecoveryCodes = z.infer<typeof RecoveryCodes>;
