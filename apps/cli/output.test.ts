import { expect, test, vi } from 'vitest';
import { plain, printJson } from './output.ts';

const HOSTILE = 'a\u001b[2J\u009b\r\u007f\u202Eb\n\t👩‍🔬 é';

test('text keeps its words and lines, and loses what a terminal would obey', () => {
  expect(plain(HOSTILE)).toBe('a[2Jb\n\t👩‍🔬 é');
});

test('JSON is as safe to print, and loses nothing', () => {
  using log = vi.spyOn(console, 'log').mockImplementation(() => {});
  printJson({ text: HOSTILE });
  const [printed] = log.mock.calls[0];
  expect(plain(printed)).toBe(printed);
  expect(JSON.parse(printed)).toEqual({ text: HOSTILE });
});
