import { expect, test } from 'vitest';
import { eventually } from '#test/eventually';
import { Lookout } from './lookout.ts';

test('a sweep waits until its own query finds a row, or until Postgres cannot be asked', async () => {
  let answer: boolean[] | undefined = [false, false];
  let looks = 0;
  const lookout = new Lookout(() => {
    looks += 1;
    return answer ? Promise.resolve(answer) : Promise.reject(new Error('away'));
  });
  const stopped = new AbortController();
  void lookout.watch(['runs', 'notices'], 1, stopped.signal);
  const moreLooks = async () => {
    const before = looks;
    await eventually(() => expect(looks).toBeGreaterThan(before + 2));
  };
  await moreLooks();
  const woken: string[] = [];
  for (const query of ['runs', 'notices']) void lookout.untilFound(query).then(() => woken.push(query));

  await moreLooks();
  expect(woken).toEqual([]);
  answer = [false, true];
  await moreLooks();
  expect(woken).toEqual(['notices']);
  answer = undefined;
  await moreLooks();
  expect(woken).toEqual(['notices', 'runs']);
  stopped.abort();
});

test('a question that Postgres never answers does not hold the sweeps back', async () => {
  const hung = Promise.withResolvers<void>();
  let looks = 0;
  const lookout = new Lookout(() => {
    if (++looks === 1) return Promise.resolve([false]);
    hung.resolve();
    return new Promise(() => {});
  }, 20);
  void lookout.watch(['runs'], 1, new AbortController().signal);
  await hung.promise;
  let isWoken = false;
  void lookout.untilFound('runs').then(() => (isWoken = true));
  await eventually(() => expect(isWoken).toBe(true));
});
