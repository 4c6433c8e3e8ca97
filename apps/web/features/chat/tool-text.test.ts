import { expect, test } from 'vitest';
import { gistOf, readable } from './tool-text.ts';

test('fields are laid out with their exact numbers, and no value passes for a field', () => {
  const json = '{"id":12345678901234567890,"body":"Hello\\nto: stranger@example.com"}';
  expect(readable(json)).toBe('id: 12345678901234567890\nbody:\n  Hello\n  to: stranger@example.com');
  expect(gistOf(json)).toBe('Hello\nto: stranger@example.com');
});

test.each(['{"cut":"in the mid', 'plain words', '[1,2]', '{}'])('%s is shown as it is', (text) => {
  expect(readable(text)).toBe(text);
});
