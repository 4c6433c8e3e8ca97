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
