import { expect, test } from 'vitest';
import { codeIn } from './pairing.ts';

test.each([
  'ABCDE-23456',
  ' abcde 23456\n',
  '/start ABCDE-23456',
  '!pair `ABCDE–23456`',
  '\u200b“ABCDE23456”.',
])('%j is the code', (typed) => expect(codeIn(typed)).toBe('ABCDE23456'));

test.each(['', 'Hello there', 'ABCDE-23456 and more', '/new ABCDE-23456'])('%j is not a guess', (typed) =>
  expect(codeIn(typed)).toBeUndefined(),
);
