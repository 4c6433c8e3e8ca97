import assert from 'node:assert/strict';
import { join } from 'node:path';
import { freePort } from '#local-services';
import { createBot } from '../bots.ts';
import { type Env, rpcWith, start, timeCommand } from '../child.ts';
import { startEcho } from '../echo.ts';
import { type Figure, timesLess } from '../figure.ts';
import { type Installation, ROOST } from '../installation.ts';
import { interleave } from '../measure.ts';
import { AGENT_PREFIX, hermesEnv, writeHermesHome } from '../peers/hermes.ts';

const HERMES = join(AGENT_PREFIX, 'bin/hermes');

export async function cli(roost: Installation): Promise<Figure[]> {
  await using echo = await startEcho();
  const home = join(roost.folder, 'cli');
  const closed = { url: `http://127.0.0.1:${await freePort()}/mcp` };
  await writeHermesHome(home, roost.modelUrl, { open: { url: echo.url }, closed });
  const cases = [
    { work: '`roost mcp list`', args: ['list'], shows: /open.*closed|closed.*open/s, times: 4, rounds: 7 },
    { work: '`roost mcp test`', args: ['test', 'open'], shows: /echo +Gives back/, times: 3, rounds: 7 },
    // Hermes retries for seconds here.
    {
      work: '`roost mcp test` on a closed port',
      args: ['test', 'closed'],
      shows: /✗/,
      times: 20,
      rounds: 1,
      warmUps: 0,
    },
  ];
  const figures: Figure[] = [];
  for (const { work, args, shows, times, ...rounds } of cases) {
    const side = (program: string) => (): Promise<number> =>
      timeCommand([program, 'mcp', ...args], hermesEnv(home), shows);
    const { ours, stock } = await interleave(rounds, { ours: side(ROOST), stock: side(HERMES) });
    figures.push({
      work,
      unit: 'ms',
      ours,
      peer: { name: '`hermes mcp`', value: stock },
      target: timesLess(times),
    });
  }
  return figures;
}

async function timeToolList(command: string[], env: Env): Promise<number> {
  const started = performance.now();
  await using child = start(command, env);
  const rpc = rpcWith(child);
  const clientInfo = { name: 'bench', version: '1' };
  await rpc.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  rpc.notify('notifications/initialized');
  const { tools } = await rpc.request<{ tools: { name: string }[] }>('tools/list');
  assert(tools.some(({ name }) => name === 'conversations_list'));
  return performance.now() - started;
}

export async function serve(roost: Installation): Promise<Figure[]> {
  using bot = await createBot(roost);
  const home = join(roost.folder, 'serve');
  await writeHermesHome(home, roost.modelUrl, {});
  const env = { HOME: home, ROOST_URL: roost.url, ROOST_TOKEN: roost.token };
  const { ours, stock } = await interleave(
    { rounds: 7 },
    {
      ours: () => timeToolList([ROOST, 'mcp', 'serve', '--bot', bot.id], env),
      stock: () => timeToolList([HERMES, 'mcp', 'serve'], hermesEnv(home)),
    },
  );
  const peer = { name: '`hermes mcp serve`', value: stock };
  return [
    { work: '`roost mcp serve`, from start to tool list', unit: 'ms', ours, peer, target: timesLess(2) },
  ];
}
