import { expect, test } from 'vitest';
import type { Condition, Policy } from '#contracts/policies';
import { matchRule } from './rules.ts';

const rule = (policy: Policy, argument: string, kind: Condition['test'], value: string) => ({
  policy,
  when: [{ argument, test: kind, value }],
});

test.for([
  ['a@example.com', true],
  ['A@Example.com; b@example.com', true],
  [['a@example.com', 'b@example.com'], true],
  [['a@example.com', 'b@example.org'], false],
  ['b@example.org, a@example.com', false],
  ['b@example.org a@example.com', false],
  ['"a@example.com" <b@example.org>', false],
  ['a@example.com.example.org', false],
  [[], false],
  [{ address: 'a@example.com' }, false],
  [undefined, false],
])('a domain rule allows %j: %s', ([to, allowed]) => {
  expect(matchRule([rule('allow', 'to', 'in_domain', 'example.com')], { to }) !== undefined).toBe(allowed);
});

test('a prefix that allows cannot be climbed out of', () => {
  const rules = [rule('allow', 'path', 'starts_with', '/notes/')];
  expect(matchRule(rules, { path: '/notes/a.md' })).toBeDefined();
  for (const path of ['/notes/../keys', '/notes/%2E%2e/keys', '/NOTES/a'])
    expect(matchRule(rules, { path })).toBeUndefined();
});

test.for([101, '101', '1e3', ' 101 ', [1, 101], { value: 101 }])(
  'a limit catches the amount %j',
  (amount) => {
    const rules = [rule('block', 'order.amount', 'more_than', '100')];
    expect(matchRule(rules, { order: { amount } })?.policy).toBe('block');
    expect(matchRule(rules, { order: { amount: 100 } })).toBeUndefined();
  },
);

test('the strongest rule wins, in any order and any spelling', () => {
  const rules = [rule('allow', 'branch', 'contains', 'a'), rule('ask', 'branch', 'equals', 'main')];
  expect(matchRule(rules, { branch: ' Main' })?.policy).toBe('ask');
  expect(matchRule(rules, { branch: 'draft' })?.policy).toBe('allow');
});
