import { createHmac } from 'node:crypto';
import { Secret } from 'otpauth';
import { dataOf } from '#api-client';
import type { Person } from './accounts.ts';

/** What an app shows, `steps` half-minutes from now. It follows RFC 6238 by itself, as a check on Roost's library. */
export function codeFor(secret: string, steps = 0) {
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + steps));
  const digest = createHmac('sha1', Secret.fromBase32(secret).bytes).update(counter).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
}

/** It uses up the present code, so the next that works is `codeFor(secret, 1)`. */
export async function addSecondFactor({ api, password }: Person) {
  const { secret } = await dataOf(api.POST('/api/me/second-factor', { body: { password } }));
  const usedCode = codeFor(secret);
  const issued = await dataOf(api.POST('/api/me/second-factor/confirm', { body: { code: usedCode } }));
  return { secret, usedCode, ...issued };
}
