import { expect, test } from 'vitest';
import { filterFor } from './tool-choice.ts';

const offered = ['read', 'drop_a', 'drop_b'];

test.each([
  ['a first selection becomes include', ['read'], {}, { include: ['read'] }],
  ['selecting everything removes the filter', offered, { exclude: ['drop_*'] }, {}],
  [
    'an exclusion keeps the patterns that still fit',
    [],
    { exclude: ['drop_*', 'gone'] },
    { exclude: ['drop_*', 'gone', 'read'] },
  ],
  [
    'a pattern that would hide a chosen tool is spelled out',
    ['read', 'drop_a'],
    { exclude: ['drop_*'] },
    { exclude: ['drop_b'] },
  ],
])('%s', (_, selected, current, expected) => {
  expect(filterFor(selected, offered, current)).toEqual(expected);
});
