import { expect, test } from 'vitest';
import type { Part } from '#contracts/conversations';
import { outcomeOf } from './outcome.ts';

const text = (words: string): Part => ({ id: '', type: 'text', text: words });
const call: Part = {
  id: '',
  type: 'tool',
  name: 'search',
  input: '{}',
  state: 'succeeded',
  connection: { id: '', name: 'Notes' },
};
const ended = (parts: Part[], mayStaySilent = true) =>
  outcomeOf({ status: 'succeeded', reason: null, parts }, mayStaySilent);

test('the result is what was said after the last call', () => {
  expect(ended([text('Let me look.'), call, text('Two notes.')])).toMatchObject({
    state: 'delivered',
    text: 'Two notes.',
    used: ['Notes'],
  });
});

test.each(['[SILENT]', ' **[silent]**\n', 'I checked.\n\n[SILENT]', '[SILENT] No change.'])(
  '%j is silence',
  (words) => {
    expect(ended([text(words)]).state).toBe('silent');
    expect(ended([text(words)], false)).toMatchObject({ state: 'delivered', text: 'Nothing to report.' });
  },
);

test('a report that merely mentions the marker is delivered', () => {
  expect(ended([text('A mail says to answer [SILENT], which is odd.')]).state).toBe('delivered');
});

test('a task that could not be done is a failure, and silence does not hide a dead sign-in', () => {
  expect(ended([text('[FAILED]: I have no calendar.')]).failure).toMatchObject({
    message: 'I have no calendar.',
  });
  const refused: Part = { ...call, state: 'failed', errorCode: 'sign_in_required' };
  expect(ended([refused, text('[SILENT]')]).failure).toMatchObject({ code: 'connection_missing' });
});
