import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { SecretBox } from '#platform';
import { makeResetLink, readResetToken } from './reset-link.ts';

const newBox = () => new SecretBox({ masterKeys: [randomBytes(32).toString('base64')] } as never);
const box = newBox();
const claim = { email: 'owner@example.com', issuedAt: new Date('2026-01-01T00:00:00Z') };
const link = makeResetLink(box, 'https://roost.example.com', claim);
const token = new URL(link.url).hash.slice(1);

test('a link lasts until its stated expiry', () => {
  expect(readResetToken(box, token, new Date(Date.parse(link.expiresAt) - 1))).toEqual(claim);
  expect(readResetToken(box, token, new Date(link.expiresAt))).toBeUndefined();
});

test('it is void in another installation, or with any part changed', () => {
  expect(readResetToken(newBox(), token, claim.issuedAt)).toBeUndefined();
  const others = [
    'v2',
    Buffer.from('operator@example.com').toString('base64url'),
    String(Date.now()),
    'both',
    '',
  ];
  for (const [index, other] of others.entries()) {
    expect(
      readResetToken(box, token.split('.').with(index, other).join('.'), claim.issuedAt),
    ).toBeUndefined();
  }
});
