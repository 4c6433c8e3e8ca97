import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { dataOf } from '#api-client';
import { connect, createBot } from '../bots.ts';
import { startEcho } from '../echo.ts';
import { atMost, type Figure, within } from '../figure.ts';
import { install, type Installation } from '../installation.ts';
import { cpuMs, interleave, procFile, timed, until, withDescendants } from '../measure.ts';
import { startRegistry } from '../registry.ts';
import { seedActivity, seedBots, seedConversations, seedRecords, seedTurns } from '../seed.ts';
import { inTerminal } from '../turn.ts';

const IDLE_SECONDS = 20;

export async function get<Body>({ url, token }: Installation, path: string): Promise<Body> {
  const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
  const text = await response.text();
  assert(response.ok, `${path}: ${text}`);
  return JSON.parse(text) as Body;
}

function botProcesses({ pid }: Installation): number {
  return withDescendants(pid).filter((child) => procFile(child, 'mountinfo').includes('/homes/')).length;
}

/** An installation with `size` thousand bots, and the address of each list in it. */
async function filled(
  stack: AsyncDisposableStack,
  size: number,
): Promise<{ roost: Installation; lists: Record<string, string> }> {
  const registry = stack.use(await startRegistry(size * 1000));
  const roost = stack.use(await install({ ROOST_REGISTRY_URL: registry.url }));
  const { workspaceId } = roost;
  await roost.api.POST('/api/admin/catalog/directory/sync');
  await using echo = await startEcho();
  using bot = await createBot(roost, [await connect(roost, 'echo', { url: echo.url })]);
  const schedule = await dataOf(
    roost.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', {
      params: { path: { workspaceId, botId: bot.id } },
      body: { prompt: 'Report.', when: 'every 24 hours' },
    }),
  );
  await inTerminal(bot.send, 'touch changed');
  assert(botProcesses(roost) > 0, 'The count of processes misses an awake bot.');
  await bot.sleep();
  await seedBots(roost, bot, size * 1000);
  await seedTurns(roost, bot, size * 1000);
  await seedConversations(roost, bot, size * 1000);
  await seedActivity(roost, bot, size * 10_000);
  await seedRecords(roost, bot, size * 1000);
  await until(
    'the directory',
    async () => (await dataOf(roost.api.GET('/api/admin/catalog'))).directory.count === size * 1000,
  );
  await roost.sql('VACUUM ANALYZE');
  await roost.sql('CHECKPOINT');

  const space = `/api/workspaces/${workspaceId}`;
  const conversations = `${space}/bots/${bot.id}/conversations`;
  const lists = {
    Bots: `${space}/bots`,
    Connections: `${space}/connections`,
    Schedules: `${space}/schedules`,
    "A schedule's runs": `${space}/schedules/${schedule.id}/history`,
    'The next schedules': `${space}/upcoming-schedules`,
    "The schedules' latest results": `${space}/schedule-results`,
    Approvals: `${space}/approvals?show=all`,
    Notices: `${space}/notices?show=all`,
    'Changes in a home': `${space}/bots/${bot.id}/changes`,
    "The operator's workspaces": '/api/admin/workspaces',
    "The operator's people": '/api/admin/people',
    "One of the operator's people, by a search": '/api/admin/people?search=operator@',
    Messages: `${space}/conversations/${bot.conversationId}/runs`,
    Conversations: conversations,
    'Conversations with a common word': `${conversations}?search=common`,
    'Conversations with a rare word': `${conversations}?search=rare`,
    Activity: `${space}/activity`,
    'Activity with a common word': `${space}/activity?search=common`,
    'Activity with a rare word': `${space}/activity?search=rare`,
    'Directory entries with a common word': '/api/catalog/directory?query=common',
    'Directory entries with a rare word': '/api/catalog/directory?query=rare',
  };
  return { roost, lists };
}

/** A list of the next or the latest five counts as full, and a search for one thing must find it. */
function timePage(roost: Installation, path: string): Promise<number> {
  const full = path.includes('@') ? 1 : /upcoming|results/.test(path) ? 5 : 20;
  return timed(async () =>
    assert((await get<{ items: unknown[] }>(roost, path)).items.length >= full, `${path} is short.`),
  );
}

/** In percent of one core: the API, the worker, the launcher, Postgres and Valkey. */
async function idleCpu({ pid }: Installation): Promise<number> {
  const before = cpuMs(withDescendants(pid));
  await delay(IDLE_SECONDS * 1000);
  return (cpuMs(withDescendants(pid)) - before) / (IDLE_SECONDS * 10);
}

export async function growth(empty: Installation): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const small = await filled(stack, 1);
  const large = await filled(stack, 10);
  const figures: Figure[] = [];
  for (const [name, path] of Object.entries(large.lists)) {
    const { ours, tenth } = await interleave(
      { rounds: 21, warmUps: 10 },
      { ours: () => timePage(large.roost, path), tenth: () => timePage(small.roost, small.lists[name]!) },
    );
    const peer = { name: 'A tenth of the rows', value: tenth };
    figures.push({ work: `List: ${name}`, unit: 'ms', ours, peer, target: within(1.5) });
  }

  // The collector's work after the lists is not idle work.
  await delay(IDLE_SECONDS * 1000);
  const [ours, none] = await Promise.all([idleCpu(large.roost), idleCpu(empty)]);
  return [
    {
      work: 'Processes of 10,000 sleeping bots',
      unit: '',
      ours: botProcesses(large.roost),
      target: atMost(0),
    },
    {
      work: 'Idle CPU with them',
      unit: '% of a core',
      ours,
      peer: { name: 'No bots', value: none },
      target: atMost(0.5),
    },
    ...figures,
  ];
}
