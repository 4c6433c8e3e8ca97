import assert from 'node:assert/strict';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Bot, createBot } from '../bots.ts';
import { atLeast, atMost, type Figure, within } from '../figure.ts';
import type { Installation } from '../installation.ts';
import { interleave, median, pssMegabytes, timed, times, withDescendants } from '../measure.ts';
import { STREAM_PACE_MS } from '../model.ts';
import { ask, inTerminal } from '../turn.ts';

const HOME_MEGABYTES = 1024;
/** Long enough for the snapshots that follow a round of turns. */
const SETTLE_MS = 5000;

async function withAwakeBots<T>(
  roost: Installation,
  count: number,
  work: (bots: Bot[]) => Promise<T>,
): Promise<T> {
  using stack = new DisposableStack();
  const inTurn = pLimit(8);
  const bots = await Promise.all(times(count, () => inTurn(async () => stack.use(await createBot(roost)))));
  await inTurn.map(bots, (bot) => ask(bot.send));
  const result = await work(bots);
  await inTurn.map(bots, (bot) => bot.sleep());
  return result;
}

export function manyAwake(roost: Installation): Promise<Figure[]> {
  return withAwakeBots(roost, 200, async (bots) => {
    const awake = (await Promise.all(bots.map((bot) => bot.isAwake()))).filter(Boolean).length;
    const megabytes = pssMegabytes(withDescendants(roost.pid));
    return [
      { work: 'Bots awake together', unit: '', ours: awake, target: atLeast(200) },
      { work: 'Memory of the whole installation then', unit: 'GB', ours: megabytes / 1024 },
    ];
  });
}

export function streams(roost: Installation): Promise<Figure[]> {
  const chunks = 5000 / STREAM_PACE_MS;
  const stream = (bot: Bot): Promise<number> =>
    timed(async () => assert((await ask(bot.send, { chunks })).reply.endsWith(' '.repeat(chunks))));
  return withAwakeBots(roost, 100, async (bots) => {
    await delay(SETTLE_MS);
    const alone = await stream(bots[0]!);
    const together = median(await Promise.all(bots.map(stream)));
    const work = `A reply of ${chunks} paced chunks, with 100 streaming at once`;
    return [{ work, unit: 's', ours: together / 1000, peer: { name: 'Alone', value: alone / 1000 } }];
  });
}

export async function wakeTime(bot: Bot): Promise<number> {
  const { firstTokenMs } = await ask(bot.send);
  await bot.sleep();
  return firstTokenMs;
}

async function bytesIn(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true });
  const entries = await Promise.all(names.map((name) => stat(join(folder, name))));
  return entries.reduce((total, entry) => total + (entry.isFile() ? entry.size : 0), 0);
}

export async function largeHome(roost: Installation): Promise<Figure[]> {
  using large = await createBot(roost);
  using small = await createBot(roost);
  const storedAfter = async (command: string): Promise<number> => {
    const before = await bytesIn(join(roost.folder, 'objects'));
    await inTerminal(large.send, command);
    await large.sleep();
    return (await bytesIn(join(roost.folder, 'objects'))) - before;
  };
  await wakeTime(small);
  const whole = await storedAfter(`head -c ${HOME_MEGABYTES}M /dev/urandom | split -a 3 -b 1M - part-`);
  assert(whole >= HOME_MEGABYTES * 2 ** 20, 'The home was not saved.');
  const change = await storedAfter('echo changed >> part-aab');
  assert(change > 0, 'The change was not saved.');
  const wakes = await interleave(
    { rounds: 41 },
    { large: () => wakeTime(large), small: () => wakeTime(small) },
  );
  const peer = { name: 'An empty home', value: wakes.small };
  return [
    {
      work: 'Uploaded after a small change in a 1 GB home',
      unit: '%',
      ours: (100 * change) / whole,
      target: atMost(1),
    },
    {
      work: 'First token from a sleeping bot with that home',
      unit: 'ms',
      ours: wakes.large,
      peer,
      target: within(1.1),
    },
  ];
}
