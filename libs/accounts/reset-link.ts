import { createHmac } from 'node:crypto';
import type { ResetLink } from '#contracts/accounts';
import type { SecretBox } from '#platform';
import { sameSecret } from './secrets.ts';

const FORMAT = 'v1';
const LIFETIME_MS = 3600_000;

export interface ResetClaim {
  email: string;
  issuedAt: Date;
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
  const [, email = '', issuedAt] = token.split('.');
  const claim = { email: Buffer.from(email, 'base64url').toString(), issuedAt: new Date(Number(issuedAt)) };
  const live = now.getTime() - claim.issuedAt.getTime() < LIFETIME_MS;
  return live && sameSecret(token, sign(box, claim)) ? claim : undefined;
}

function sign(box: SecretBox, { email, issuedAt }: ResetClaim): string {
  const text = [FORMAT, Buffer.from(email).toString('base64url'), issuedAt.getTime()].join('.');
  return `${text}.${createHmac('sha256', box.signingKey('password reset')).update(text).digest('base64url')}`;
}
