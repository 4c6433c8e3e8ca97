import assert from 'node:assert/strict';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Bot, connect, createBot } from '../bots.ts';
import { startEcho } from '../echo.ts';
import { type Figure, timesLess, timesMore, within } from '../figure.ts';
import type { Installation } from '../installation.ts';
import { interleave, pssMegabytes, times, withDescendants } from '../measure.ts';
import { startHermes, type StockHermes, writeHermesHome } from '../peers/hermes.ts';
import { ask, type Send, type Turn } from '../turn.ts';

const CONNECTIONS = 3;
const EARLIER_MESSAGES = 20;
const CROWD = 50;
/** Lets one side finish what follows a turn before the other is timed. */
const PAUSE_MS = 60;

interface Sides extends AsyncDisposable {
  sleepingBot(): Promise<Bot>;
  /** Gives the way to start Hermes on a copy of the prepared home. */
  stockHome(): Promise<() => StockHermes>;
}

async function fillHistory(send: Send): Promise<void> {
  for (let said = 0; said < EARLIER_MESSAGES; said += 2) await ask(send);
}

/** Both sides get the same connections and the same history. */
async function prepare(roost: Installation): Promise<Sides> {
  const echo = await startEcho();
  const names = times(CONNECTIONS, () => `echo${crypto.randomUUID().slice(0, 6)}`);
  const connectionIds: string[] = [];
  for (const name of names) connectionIds.push(await connect(roost, name, { url: echo.url }));

  const home = join(roost.folder, crypto.randomUUID());
  const servers = names.map((name) => [name, { url: echo.url, skip_preflight: true }] as const);
  await writeHermesHome(home, roost.modelUrl, Object.fromEntries(servers));
  await using first = startHermes(home);
  await fillHistory(first.send);
  const sessionId = await first.sessionId;
  return {
    ...echo,
    async sleepingBot() {
      const bot = await createBot(roost, connectionIds);
      await fillHistory(bot.send);
      await bot.sleep();
      return bot;
    },
    async stockHome() {
      const copy = join(roost.folder, crypto.randomUUID());
      await cp(home, copy, { recursive: true });
      return () => startHermes(copy, sessionId);
    },
  };
}

/** Also checks that the model was sent the history and every connection's tool. */
async function askInFull(send: Send): Promise<Turn> {
  const turn = await ask(send);
  assert(turn.answer.messages > EARLIER_MESSAGES && turn.answer.echoTools === CONNECTIONS, turn.reply);
  return turn;
}

export async function wake(roost: Installation): Promise<Figure[]> {
  await using sides = await prepare(roost);
  using bot = await sides.sleepingBot();
  const startStock = await sides.stockHome();
  const { ours, stock } = await interleave(
    { rounds: 7 },
    {
      async ours() {
        const { firstTokenMs } = await askInFull(bot.send);
        await bot.sleep();
        return firstTokenMs;
      },
      async stock() {
        await using hermes = startStock();
        return (await askInFull(hermes.send)).firstTokenMs;
      },
    },
  );
  const peer = { name: 'Hermes, started cold', value: stock };
  return [{ work: 'First token from a sleeping bot', unit: 'ms', ours, peer, target: timesLess(7) }];
}

export async function awake(roost: Installation): Promise<Figure[]> {
  await using sides = await prepare(roost);
  using bot = await sides.sleepingBot();
  await using hermes = (await sides.stockHome())();
  const side = (send: Send) => async (): Promise<number> => {
    await delay(PAUSE_MS);
    return (await askInFull(send)).firstTokenMs;
  };
  const { ours, stock } = await interleave(
    { rounds: 41, warmUps: 5 },
    { ours: side(bot.send), stock: side(hermes.send) },
  );
  await bot.sleep();
  const peer = { name: 'Hermes, driven directly', value: stock };
  return [{ work: 'First token from an awake bot', unit: 'ms', ours, peer, target: within(1.5) }];
}

/** First tokens per second, up to the last of them. */
async function rateOf(started: number, conversations: { send: Send }[]): Promise<number> {
  const turns = await Promise.all(conversations.map(({ send }) => askInFull(send)));
  return (turns.length * 1000) / (Math.max(...turns.map((turn) => turn.firstTokenAt)) - started);
}

export async function crowd(roost: Installation): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const sides = stack.use(await prepare(roost));
  const inTurn = pLimit(4);
  const bots = await Promise.all(
    times(CROWD, () => inTurn(async () => stack.use(await sides.sleepingBot()))),
  );
  const homes = await Promise.all(times(CROWD, () => sides.stockHome()));

  const ourRate = await rateOf(performance.now(), bots);
  const ourMemory = pssMegabytes(withDescendants(roost.pidOf('worker'))) / CROWD;
  await Promise.all(bots.map((bot) => inTurn(() => bot.sleep())));

  const started = performance.now();
  const agents = homes.map((startStock) => stack.use(startStock()));
  const stockRate = await rateOf(started, agents);
  const stockMemory = pssMegabytes(withDescendants(...agents.map(({ pid }) => pid))) / CROWD;
  await Promise.all(agents.map(async (agent) => agent[Symbol.asyncDispose]()));
  return [
    {
      work: `${CROWD} sleeping bots messaged at once`,
      unit: 'wakes/s',
      ours: ourRate,
      peer: { name: 'Hermes, started cold', value: stockRate },
      target: timesMore(6),
    },
    {
      work: `Memory per conversation, with ${CROWD} awake`,
      unit: 'MB',
      ours: ourMemory,
      peer: { name: 'Hermes', value: stockMemory },
      target: timesLess(2.5),
    },
  ];
}
