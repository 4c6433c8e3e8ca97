// One small worker under an outer cap. The tests run in order: the last adds a second worker.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { CAP, startCappedWorker } from '#test/capped-worker';
import { startMcpServer } from '#test/mcp-servers';
import { connected, startHeld } from '#test/operations';
import { processesOf } from '#test/processes';
import { call, hold, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let worker: Awaited<ReturnType<typeof startCappedWorker>>;
let operator: Person;

beforeAll(async () => {
  const env = {
    ROOST_MAX_AWAKE: '4',
    ROOST_LEASE_SECONDS: '20',
    ROOST_SANDBOX_MEMORY_MEGABYTES: '250',
    ROOST_SANDBOX_PROCESSES: '80',
    ROOST_SANDBOX_DISK_MEGABYTES: '40',
  };
  world = await startWorld({ env, workers: 0 });
  [worker, operator] = await Promise.all([startCappedWorker(world), world.operator()]);
});
afterAll(async () => {
  await worker?.stop();
  await world?.close();
});

/** Each class of which there is one per lease, conversation, sandbox, run or call. */
const SHORT_LIVED = [
  'HeldBot',
  'OpenHome',
  'AwakeAgent',
  'HermesAgent',
  'AcpConnection',
  'Warden',
  'ActiveRun',
  'Transcript',
  'Turn',
  'ToolRow',
];
const RESULT_BYTES = 1_800_000;

test(
  'conversations with large results leave nothing in the worker but the shelf of results',
  { timeout: 240_000 },
  async () => {
    const page = {
      name: 'page',
      annotations: { readOnlyHint: true },
      run: () => crypto.randomUUID().repeat(RESULT_BYTES / 36),
    };
    const server = await startMcpServer({ tools: [page] });
    onTestFinished(() => server.close());
    const owner = await world.signUp();
    const bot = await createBot(owner);
    await connected(world, server, owner, bot);
    world.model.when('read the page', [call('mcp__notes__page'), say('Read.')]);
    async function converse(count: number) {
      const runs = await Promise.all(Array.from({ length: count }, () => bot.ask('read the page')));
      for (const run of runs) expect(run).toMatchObject({ reply: 'Read.', tools: [{ state: 'succeeded' }] });
      await bot.sleep();
      return worker.census();
    }

    const before = await converse(1);
    const after = await converse(4);
    expect(SHORT_LIVED.filter((name) => after.objects[name])).toEqual([]);
    expect(after.objects.AgentPool).toBe(1);
    // The first result has allocated the whole shelf, from which a bot reads on.
    expect(after.largeBytes - before.largeBytes).toBeLessThan(RESULT_BYTES);
  },
);

// Each stops by itself: at 254 processes, 400 MB of memory and 120 MB of disk.
const RUNAWAYS = {
  processes_limit:
    'split() { if [ $1 -gt 0 ]; then split $(($1 - 1)) & split $(($1 - 1)) & fi; read -t 30 <> <(:); }\nsplit 6',
  memory_limit: `python -c 'import time; held = [b"x" * 20_000_000 for _ in range(20)]; time.sleep(30)'`,
  disk_limit: 'for n in $(seq 24); do head -c 5M /dev/zero >filler-$n; sleep 0.05; done; sleep 30',
};

test('the outer cap binds a bot, beyond which nothing in this file can grow', async () => {
  const content = `ulimit -Hu
    fallocate -l ${CAP.diskMegabytes + 1}M large
    python -c 'import mmap; mmap.mmap(-1, ${CAP.processMegabytes + 1} << 20, mmap.MAP_PRIVATE)'`;
  world.model.when('try the cap', [
    call('write_file', { path: 'job.sh', content }),
    call('terminal', { command: 'bash job.sh' }),
    say(({ results }) => results.at(-1)!),
  ]);
  const { reply } = await (await createBot(await world.signUp())).ask('try the cap');
  expect(reply).toMatch(/112.*No space left.*Cannot allocate memory/);
  const [, processes] = /Max processes +\d+ +(\d+)/.exec(readFileSync(`/proc/${worker.pid}/limits`, 'utf8'))!;
  expect(Number(processes)).toBeLessThan(CAP.processes * 5);
});

test('a fork bomb, a memory hog and a disk filler each end their own run, while a neighbour keeps chatting', async () => {
  const owner = await world.signUp();
  const neighbour = await (await createBot(await world.signUp('neighbour'))).startChat();
  world.model.when('still there', [say('Yes.')]);
  const ends = Object.entries(RUNAWAYS).map(async ([code, content]) => {
    world.model.when(`reach ${code}`, [
      call('write_file', { path: 'job.sh', content }),
      call('terminal', { command: 'bash job.sh' }),
      say('Unharmed.'),
    ]);
    const bot = await createBot(owner);
    const run = await bot.ask(`reach ${code}`);
    expect(run).toMatchObject({
      status: 'failed',
      reason: { code, message: expect.stringContaining('more than') },
    });
    await expect.poll(() => processesOf(bot.id)).toEqual([]);
  });
  expect(await neighbour.ask('still there?')).toMatchObject({ reply: 'Yes.' });
  await Promise.all(ends);
  expect(await neighbour.ask('and still there?')).toMatchObject({ reply: 'Yes.' });

  expect(worker.log()).not.toContain('"startedBy":"cold"');
});

test('a full worker admits wakes as it gets room, and a quiet workspace passes a busy one', async () => {
  const busy = await createBot(await world.signUp());
  const [first, ...others] = await Promise.all([1, 2, 3, 4].map((n) => startHeld(world, busy, `busy ${n}`)));
  const later = hold();
  world.model.when('busy later', [later]);
  const chats = [await busy.startChat(), await busy.startChat()];
  const runs = await Promise.all(chats.map((chat) => chat.send('busy later')));
  const waiting = async () => (await dataOf(operator.api.GET('/api/admin/queues'))).runs;
  await expect.poll(waiting).toMatchObject({ running: 4, waiting: 2 });
  world.model.when('quiet one', [say('Let in.')]);
  const quiet = (await createBot(await world.signUp('neighbour'))).ask('quiet one');
  await expect
    .poll(() => world.sql('SELECT waiting_runs, is_full FROM workers'))
    .toEqual([{ waiting_runs: 3, is_full: true }]);

  first.release();
  expect(await quiet).toMatchObject({ reply: 'Let in.' });
  for (const held of [later, ...others]) held.release();
  for (const [index, chat] of chats.entries())
    expect(await chat.finished(runs[index])).toMatchObject({ status: 'succeeded' });
});

test('a run that waits at a full worker moves to one that is added', async () => {
  const owner = await world.signUp();
  const busy = await createBot(owner);
  const held = await Promise.all([1, 2, 3, 4].map((n) => startHeld(world, busy, `filling ${n}`)));
  world.model.when('find room', [say('Moved.')]);
  const bot = await createBot(owner);
  const chats = [await bot.startChat(), await busy.startChat()];
  const [moving, staying] = await Promise.all(chats.map((chat) => chat.send('find room')));
  await expect.poll(() => world.sql('SELECT waiting_runs FROM workers')).toEqual([{ waiting_runs: 2 }]);

  const { ready } = await world.startWorker();
  expect(await chats[0].finished(moving)).toMatchObject({ status: 'succeeded', reply: 'Moved.' });
  expect(await world.sql('SELECT worker_id FROM bot_leases WHERE bot_id = $1', [bot.id])).toEqual([
    { worker_id: ready.workerId },
  ]);

  // The other bot is at work where it is. Its waiting run is not lost when that worker stops.
  const stopped = worker.stop();
  await expect.poll(() => worker.log().match(/a run was given back/g)).toHaveLength(2);
  for (const { release } of held) release();
  await stopped;
  expect(await chats[1].finished(staying)).toMatchObject({ status: 'succeeded', reply: 'Moved.' });
});
