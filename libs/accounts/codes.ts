import { randomBytes } from 'node:crypto';
import { Secret, TOTP } from 'otpauth';
import { CODE_NEEDED } from '#contracts/accounts';
import { forbidden, invalid, type RoostError } from '#errors';
import { hashSecret } from './secrets.ts';

const RECOVERY_CODES = 10;
/** Enough that a copy of the database does not let anyone find one from its fast hash. */
const RECOVERY_BYTES = 10;

/** People copy codes with spaces and dashes, in either case, and some keyboards type wide digits. */
export function tidyCode(typed: string): string {
  return typed
    .normalize('NFKC')
    .replace(/[\s\p{Pd}\p{Cf}]/gu, '')
    .toUpperCase();
}

/** The time step of a right code, if it is later than `after`. The app's clock may be one step off. */
export function stepOf(secret: string, typed: string, now: Date, after: number): number | undefined {
  const [token, timestamp] = [tidyCode(typed), now.getTime()];
  if (!/^\d{6}$/.test(token)) return undefined;
  const app = new TOTP({ secret });
  const offset = app.validate({ token, timestamp, window: 1, afterCounter: after });
  return offset === null ? undefined : app.counter({ timestamp }) + offset;
}

export function newRecoveryCodes(): string[] {
  return Array.from({ length: RECOVERY_CODES }, () =>
    Secret.fromHex(randomBytes(RECOVERY_BYTES).toString('hex'))
      .base32.toLowerCase()
      .replace(/(.{4})(?!$)/g, '$1-'),
  );
}

export function hashRecoveryCode(typed: string): string {
  return hashSecret(tidyCode(typed));
}

/** Clients show the message, ask for the code, and send the same request again with it. */
export function codeNeeded(message: string, fix: string): RoostError {
  return forbidden(CODE_NEEDED, message, fix);
}

export function wrongCode(fix: string): RoostError {
  return invalid('wrong_code', 'That code is wrong, too old or already used.', fix);
}
