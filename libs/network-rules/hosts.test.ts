import { expect, test } from 'vitest';
import { addressesIn, isListed, readListEntry } from './hosts.ts';

test.for([
  ['Docs.Example.com.', 'docs.example.com'],
  ['https://example.com:8443/page?x=1', 'example.com'],
  ['example.com/page', 'example.com'],
  ['*.Example.com', '*.example.com'],
  ['bücher.example', 'xn--bcher-kva.example'],
])('%s is listed as %s', ([typed, entry]) => expect(readListEntry(typed)).toBe(entry));

test.for(['*', '*.com', 'a.*.example.com', 'two words', 'a.example,b.example'])('%s is no entry', (typed) => {
  expect(() => readListEntry(typed)).toThrow(/not a host/);
});

test('an entry covers no look-alike', () => {
  const covered = (host: string) => isListed(['example.com', '*.example.org'], host);
  expect(['example.com', 'a.example.org'].every(covered)).toBe(true);
  expect(['a.example.com', 'badexample.org', 'example.com.example.net'].some(covered)).toBe(false);
});

test('addresses are found as people type them, and a mail address is not one', () => {
  const found = addressesIn(
    'See (https://example.com/a?b=1#top), [this](https://example.com/c) or example.org/d. Ask a@example.net',
  );
  expect(found).toEqual(
    expect.arrayContaining(['https://example.com/a?b=1', 'https://example.com/c', 'https://example.org/d']),
  );
  expect(found.join()).not.toContain('example.net');
});
