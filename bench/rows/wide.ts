import assert from 'node:assert/strict';
import { chmod, readFile } from 'node:fs/promises';
import { packagePath } from '#toolchain';
import { connect, createBot } from '../bots.ts';
import { timeCommand } from '../child.ts';
import { startEcho } from '../echo.ts';
import type { Figure } from '../figure.ts';
import { install, type Installation, ROOST, roostUp, scratchFolder } from '../installation.ts';
import { interleave, median, timed } from '../measure.ts';
import { seedHermesHistory, seedTurns } from '../seed.ts';
import { ask } from '../turn.ts';
import { wakeTime } from './density.ts';
import { get } from './growth.ts';

export async function manyTools(roost: Installation): Promise<Figure[]> {
  const withTools = async (stack: AsyncDisposableStack, count: number) => {
    const echo = stack.use(await startEcho(count));
    return stack.use(await createBot(roost, [await connect(roost, `tools${count}`, { url: echo.url })]));
  };
  await using stack = new AsyncDisposableStack();
  const [many, one] = [await withTools(stack, 1000), await withTools(stack, 1)];
  const wakes = await interleave({ rounds: 5 }, { many: () => wakeTime(many), one: () => wakeTime(one) });
  const peer = { name: 'One tool', value: wakes.one };
  return [{ work: 'First token from a sleeping bot with 1,000 tools', unit: 'ms', ours: wakes.many, peer }];
}

/** Hermes summarises a history that fills half the context, so only a model with a very large one gets this far. */
export async function longConversation(): Promise<Figure[]> {
  await using roost = await install({ ROOST_MODEL_CONTEXT: '1000000' });
  using long = await createBot(roost);
  using short = await createBot(roost);
  await Promise.all([wakeTime(long), wakeTime(short)]);
  await seedTurns(roost, long, 2500);
  await seedHermesHistory(roost, long, 2500);
  const wakeLong = async (): Promise<number> => {
    const { firstTokenMs, answer } = await ask(long.send);
    assert(answer.messages > 5000, `The model was sent only ${answer.messages} messages.`);
    await long.sleep();
    return firstTokenMs;
  };
  const wakes = await interleave({ rounds: 5 }, { long: wakeLong, short: () => wakeTime(short) });
  const peer = { name: 'A new one', value: wakes.short };
  return [
    {
      work: 'First token from a sleeping conversation of 5,000 messages',
      unit: 'ms',
      ours: wakes.long,
      peer,
    },
  ];
}

type Paths = Record<string, { get?: { parameters?: { name: string; required?: boolean }[] } }>;

/** Every GET that needs no more than a workspace, a bot, a conversation or a connection, and gives JSON. */
export async function routes(roost: Installation): Promise<Figure[]> {
  await using echo = await startEcho();
  const connectionId = await connect(roost, 'routes', { url: echo.url });
  using bot = await createBot(roost, [connectionId]);
  await ask(bot.send);
  const ids: Record<string, string> = {
    workspaceId: roost.workspaceId,
    botId: bot.id,
    conversationId: bot.conversationId,
    connectionId,
  };
  const document = await readFile(packagePath('libs/api-client/generated/openapi.json'), 'utf8');
  const timings: { route: string; ms: number }[] = [];
  for (const [route, { get: operation }] of Object.entries(
    (JSON.parse(document) as { paths: Paths }).paths,
  )) {
    if (!operation || /events$|export$|auth|mcp-|\/mcp\/\{/.test(route)) continue;
    if (operation.parameters?.some(({ name, required }) => required && !ids[name])) continue;
    const path = route.replace(/\{(\w+)\}/g, (_, name: string) => ids[name] ?? '');
    timings.push({
      route,
      ...(await interleave({ rounds: 5 }, { ms: () => timed(() => get(roost, path)) })),
    });
  }
  const [slowest] = timings.toSorted((a, b) => b.ms - a.ms);
  assert(slowest);
  const env = { HOME: roost.folder, ROOST_URL: roost.url, ROOST_TOKEN: roost.token };
  const command = await interleave(
    { rounds: 7 },
    { ms: () => timeCommand([ROOST, 'bots', 'list', '--json'], env, /"mine": true/) },
  );
  await bot.sleep();
  return [
    {
      work: `The median of ${timings.length} GET routes`,
      unit: 'ms',
      ours: median(timings.map(({ ms }) => ms)),
    },
    { work: `The slowest of them, \`${slowest.route.replace(/.*\}/, '…')}\``, unit: 'ms', ours: slowest.ms },
    { work: '`roost bots list`', unit: 'ms', ours: command.ms },
  ];
}

async function startSeconds(folder: string, env = {}): Promise<number> {
  await using up = await roostUp(folder, env);
  return up.startMs / 1000;
}

export async function starts(): Promise<Figure[]> {
  await using folder = await scratchFolder();
  return [
    { work: '`roost up` on a new data folder', unit: 's', ours: await startSeconds(folder.path) },
    { work: '`roost up` a second time', unit: 's', ours: await startSeconds(folder.path) },
  ];
}

/** It downloads every program into an empty cache, so it mostly measures the way to the package registries. */
export async function firstInstall(): Promise<Figure[]> {
  await using folder = await scratchFolder();
  await using cache = await scratchFolder();
  await chmod(cache.path, 0o755);
  const ours = await startSeconds(folder.path, { ...process.env, ROOST_CACHE_DIR: cache.path });
  return [{ work: '`roost up` with nothing installed', unit: 's', ours }];
}
