import { createHmac } from 'node:crypto';
import type { ResetLink } from '#contracts/accounts';
import type { SecretBox } from '#platform';
import { sameSecret } from './secrets.ts';

const FORMAT = 'v1';
const DROPS_SECOND_FACTOR = 'both';
const LIFETIME_MS = 3600_000;

export interface ResetClaim {
  email: string;
  issuedAt: Date;
  /** Only in a link that is made on Roost's own machine, for an operator who has lost both factors. */
  dropsSecondFactor?: boolean;
}

/**
 * Signed rather than stored, so that whoever holds the master key can make one with no way into the
 * database. It works once, because it is void when the password has changed since it was issued.
 */
export function makeResetLink(box: SecretBox, publicUrl: string, claim: ResetClaim): ResetLink {
  return {
    url: `${publicUrl}/reset-password#${sign(box, claim)}`,
    expiresAt: new Date(claim.issuedAt.getTime() + LIFETIME_MS).toISOString(),
  };
}

export function readResetToken(box: SecretBox, token: string, now: Date): ResetClaim | undefined {
  const [, email = '', issuedAt, reach] = token.split('.');
  const claim = {
    email: Buffer.from(email, 'base64url').toString(),
    issuedAt: new Date(Number(issuedAt)),
    ...(reach === DROPS_SECOND_FACTOR && { dropsSecondFactor: true }),
  };
  const live = now.getTime() - claim.issuedAt.getTime() < LIFETIME_MS;
  return live && sameSecret(token, sign(box, claim)) ? claim : undefined;
}

function sign(box: SecretBox, { email, issuedAt, dropsSecondFactor }: ResetClaim): string {
  const reach = dropsSecondFactor ? DROPS_SECOND_FACTOR : 'password';
  const text = [FORMAT, Buffer.from(email).toString('base64url'), issuedAt.getTime(), reach].join('.');
  return `${text}.${createHmac('sha256', box.signingKey('password reset')).update(text).digest('base64url')}`;
}
