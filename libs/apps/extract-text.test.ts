import { expect, test } from 'vitest';
import { htmlText } from './extract-text.ts';

test('keeps table cells apart and shows where links lead', async () => {
  const text = await htmlText(
    '<table><tr><td>Total</td><td>42</td></tr></table><a href="https://example.com/">Pay</a>',
  );
  expect(text?.split(/\s+/)).toEqual(['Total', '42', 'Pay', '[https://example.com/]']);
});

test('gives up on markup that would take too long', async () => {
  expect(await htmlText('<div>'.repeat(1_000_000), 300)).toBeUndefined();
});
