import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEvent, replyOf } from './transcript.ts';

test('text that is in the snapshot and in later events appears once', () => {
  const pieces = fc.array(fc.stringMatching(/^[a-z]{1,5}$/), { minLength: 1 });
  const property = fc.property(pieces, fc.nat(), fc.nat(), (texts, a, b) => {
    const [subscribedAt, snapshotAt] = [a % texts.length, b % texts.length].sort((x, y) => x - y);
    const upTo = (count) => texts.slice(0, count).join('');
    const run = {
      id: 'run',
      finishedAt: null,
      parts: [{ id: 'part', type: 'text', text: upTo(snapshotAt) }],
    };
    const events = texts.map((text, index) => ({
      type: 'text',
      runId: 'run',
      partId: 'part',
      offset: upTo(index).length,
      text,
    }));
    const runs = events.slice(subscribedAt).reduce((state, event) => applyEvent(state, event), [run]);
    expect(replyOf(runs[0])).toBe(texts.join(''));
  });
  fc.assert(property, { seed: 1 });
});
