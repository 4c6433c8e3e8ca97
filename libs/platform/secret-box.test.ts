import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { SecretBox } from './secret-box.ts';

const newKey = () => randomBytes(32).toString('base64');
const boxWith = (...masterKeys) => new SecretBox({ masterKeys } as never);
const context = { workspaceId: 'one', record: 'connection:1' };

test('a secret opens only for its own workspace and record', () => {
  const box = boxWith(newKey());
  const sealed = box.seal('tökén', context);
  expect(box.open(sealed, context)).toBe('tökén');
  expect(() => box.open(sealed, { ...context, workspaceId: 'two' })).toThrow(/authenticate/);
  expect(() => box.open(sealed, { ...context, record: 'connection:2' })).toThrow(/authenticate/);
});

test('resealing moves a secret to the new master key', () => {
  const [old, current] = [newKey(), newKey()];
  const sealed = boxWith(old).seal('token', context);
  expect(() => boxWith(current).open(sealed, context)).toThrow(/master key/);
  expect(boxWith(current).open(boxWith(current, old).reseal(sealed), context)).toBe('token');
});
