import { expect, test } from 'vitest';
import { Admission } from './admission.ts';

const never = new AbortController().signal;

function worker(places: number, maxWaitMs = 60_000) {
  const working: string[] = [];
  const admitted: string[] = [];
  const admission = new Admission(
    {
      makeRoom: async (starting) => working.length + starting < places,
      workingFor: (id) => working.filter((other) => other === id).length,
    },
    { atOnce: 4, maxWaitMs, recheckMs: 1 },
  );
  const wake = (id: string, signal = never) =>
    admission.enter(id, signal, async () => void (working.push(id), admitted.push(id)));
  return { admission, working, admitted, wake };
}

test('sixty at once are admitted as room allows, and a quiet workspace gets the next place', async () => {
  const { admission, working, admitted, wake } = worker(5);
  const all = Array.from({ length: 60 }, () => wake('busy'));
  await expect.poll(() => admitted.length).toBe(5);
  all.push(wake('quiet'));
  expect(admission.waiting).toBe(56);
  working.pop();
  await all.at(-1);
  expect(admitted.slice(5)).toEqual(['quiet']);

  await expect
    .poll(() => (expect(working.splice(0).length).toBeLessThanOrEqual(5), admitted.length), { interval: 2 })
    .toBe(61);
});

test('workspaces take turns at a single place', async () => {
  const { working, admitted, wake } = worker(1);
  for (const id of ['busy', 'busy', 'busy', 'quiet', 'quiet']) void wake(id);
  await expect
    .poll(() => (working.pop(), admitted), { interval: 2 })
    .toEqual(['busy', 'quiet', 'busy', 'quiet', 'busy']);
});

test('a wait ends with a clear refusal, or when its run is stopped', async () => {
  const { admission, wake } = worker(0, 10);
  const stop = new AbortController();
  const stopped = wake('one', stop.signal);
  stop.abort(new Error('Stopped.'));
  await expect(stopped).rejects.toThrow('Stopped.');
  await expect(wake('one')).rejects.toMatchObject({ code: 'overloaded' });
  expect(admission.waiting).toBe(0);
});
