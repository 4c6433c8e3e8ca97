import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import type { Person } from '#test/accounts';
import { send, setUpOffice } from '#test/approvals';
import { startHeld } from '#test/operations';
import { processesOf } from '#test/processes';
import { startRelay } from '#test/relay';
import { call, hold, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let owner: Person;
let postgres: Awaited<ReturnType<typeof startRelay>>;
let valkey: typeof postgres;

beforeAll(async () => {
  world = await startWorld({ env: { ROOST_IDLE_SECONDS: '2' }, expectsErrors: true });
  owner = await world.signUp();
  postgres = await startRelay(world.env.ROOST_DATABASE_URL!);
  valkey = await startRelay(world.env.ROOST_VALKEY_URL!);
});
function closeRelays() {
  postgres.close();
  valkey.close();
}
afterAll(() => world.close().finally(closeRelays));

const historyAt = (marker) => JSON.stringify(world.model.requestsFor(marker).at(-1)!.body.messages);

/** Empty for a process that has just ended. */
function read(path: string) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** Its forks have the same command line, so it is found as the child of the worker's own bubblewrap. */
function launcherOf(workerPid: number) {
  const childrenOf = (pid) => read(`${pid}/task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return childrenOf(workerPid)
    .flatMap(childrenOf)
    .find((pid) => /^[^\0]*python\0.*launcher\.py/.test(read(`${pid}/cmdline`)));
}

test('an idle bot falls asleep, and then has no process', async () => {
  const bot = await createBot(owner);
  const paused = hold();
  world.model.when('stay up', [paused]);
  await (await bot.startChat()).send('stay up');
  await paused.reached;
  expect(processesOf(bot.id)).not.toEqual([]);
  paused.release();
  await expect.poll(bot.show).toMatchObject({ awake: false });
  expect(processesOf(bot.id)).toEqual([]);
});

test('if Hermes is killed, the run is interrupted and the next one knows what happened', async () => {
  const bot = await createBot(owner);
  const chat = await bot.startChat();
  world.model
    .when('long job', [call('terminal', { command: 'sleep 600' })])
    .when('carry on', [say('Resumed.')]);
  const run = await chat.send('long job');
  await expect.poll(async () => (await chat.read(run)).tools).toMatchObject([{ state: 'running' }]);
  const hermes = processesOf(bot.id).find((pid) => read(`${pid}/comm`).startsWith('python'))!;
  process.kill(hermes, 'SIGKILL');

  expect(await chat.finished(run)).toMatchObject({
    status: 'interrupted',
    reason: { code: 'agent_died' },
    tools: [{ state: 'unknown' }],
  });
  expect(await chat.ask('carry on')).toMatchObject({ status: 'succeeded', reply: 'Resumed.' });
  expect(historyAt('carry on')).toMatch(/long job.*outcome unknown/);
});

test('if the launcher is killed, it is replaced and no message is lost', async () => {
  const chats = await Promise.all([1, 2, 3].map(async () => (await createBot(owner)).startChat()));
  const paused = hold('', 'Finished.');
  world.model.when('mid-answer', [paused]).when('around the kill', [say('Here.')]);
  const running = await chats[0]!.send('mid-answer');
  await paused.reached;

  // Frozen first, so that a wake is waiting on it when it dies.
  const launcher = launcherOf(world.workers[0]!.pid)!;
  process.kill(launcher, 'SIGSTOP');
  const waking = await chats[1]!.send('around the kill');
  await expect.poll(async () => (await chats[1]!.read(waking)).status).toBe('running');
  process.kill(launcher, 'SIGKILL');
  expect(await chats[1]!.finished(waking)).toMatchObject({ status: 'succeeded', reply: 'Here.' });
  paused.release();
  expect(await chats[0]!.finished(running)).toMatchObject({ status: 'succeeded', reply: 'Finished.' });

  expect(await chats[2]!.ask('around the kill')).toMatchObject({ status: 'succeeded', reply: 'Here.' });
  await expect.poll(world.log).toContain(`"conversationId":"${chats[2]!.id}","startedBy":"fork"`);
  expect(launcherOf(world.workers[0]!.pid)).not.toBeOneOf([launcher, undefined]);
});

test('if the worker is killed and Valkey wiped, the run is interrupted and no message is lost', async () => {
  const bot = await createBot(owner);
  const chat = await bot.startChat();
  const paused = hold('Half an ans', 'wer');
  world.model
    .when('cut short', [paused])
    .when('was queued', [say('Queued.')])
    .when('sent meanwhile', [say('Meanwhile.')]);
  const tab = chat.watch();
  const cut = await chat.send('cut short');
  await expect.poll(async () => (await chat.read(cut)).reply).toBe('Half an ans');
  await chat.send('was queued');

  await world.kill(world.workers[0]);
  await expect.poll(() => processesOf(bot.id)).toEqual([]);
  const last = await chat.send('sent meanwhile');
  const direct = new Redis(world.env.ROOST_VALKEY_URL!);
  await direct.flushall();
  direct.disconnect();
  // These are for the tests below.
  await world.startWorker(0, {
    ROOST_DATABASE_URL: postgres.url,
    ROOST_VALKEY_URL: valkey.url,
    ROOST_RESERVED_MEGABYTES: String(2 ** 30),
  });

  await chat.finished(last);
  expect(await chat.runs()).toMatchObject([
    { status: 'interrupted', reason: { code: 'worker_stopped' }, reply: 'Half an ans' },
    { status: 'succeeded', reply: 'Queued.' },
    { status: 'succeeded', reply: 'Meanwhile.' },
  ]);
  expect(historyAt('was queued')).toContain('cut short');
  await expect
    .poll(() => tab.runs.map((run) => run.status))
    .toEqual(['interrupted', 'succeeded', 'succeeded']);
  tab.close();
});

test('an approval is carried out once, although the worker never hears that Postgres let it take it', async () => {
  const { bot, inbox, script, sent } = await setUpOffice(world);
  const asking = bot.ask(script(send('colleague@example.com')));
  const approval = await inbox.next();
  postgres.loseCommitOf('SET "taken_fence"');
  await inbox.allow(approval);
  expect(await asking).toMatchObject({ status: 'succeeded', reply: expect.stringContaining('Sent') });
  expect([postgres.isArmed(), sent().length]).toEqual([false, 1]);
  expect(await inbox.show(approval)).toMatchObject({ outcome: 'succeeded' });
});

test("a run's end is announced, although the worker never hears that Postgres stored it", async () => {
  const chat = await (await createBot(owner)).startChat();
  const tab = chat.watch();
  onTestFinished(tab.close);
  await expect.poll(() => tab.events).not.toEqual([]);
  postgres.loseCommitOf('succeeded');
  await chat.send('Hello');
  await expect.poll(() => tab.runs.map((run) => run.status)).toEqual(['succeeded']);
  expect(postgres.isArmed()).toBe(false);
});

test('with no memory to spare, bots that are woken together take turns, and all answer', async () => {
  const [first, ...others] = await Promise.all([1, 2, 3].map(() => createBot(owner)));
  const held = await startHeld(world, first, 'take the memory');
  const asking = others.map((bot) => bot.ask('Hello'));
  await expect.poll(() => world.sql('SELECT waiting_runs FROM workers')).toEqual([{ waiting_runs: 2 }]);
  expect(others.flatMap(({ id }) => processesOf(id))).toEqual([]);
  held.release();
  expect(await Promise.all(asking)).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
});

test('a worker that loses Postgres and Valkey during a job stops without waiting for its deadline', async () => {
  const chat = await (await createBot(owner)).startChat();
  const direct = new Redis(world.env.ROOST_VALKEY_URL!);
  onTestFinished(() => direct.disconnect());
  postgres.cut();
  await chat.send('Hello');
  await expect.poll(() => direct.keys('bull:worker-*:active')).toHaveLength(1);

  const logged = world.log().length;
  closeRelays();
  await expect.poll(() => world.log().slice(logged)).toContain('Valkey is not reachable');
  await world.workers[0].stop();
  expect(world.log()).not.toMatch(/did not stop in time|^Error: /m);
});
