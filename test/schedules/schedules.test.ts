import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { addSchedule, noticesOf, openSchedule, schedulesOf } from '#test/schedules';
import { call, hold, say } from '#test/scripted-model';
import { inboxOf } from '#test/approvals';
import { createBot, startChat, startWorld, type World } from '#test/world';

const CRONJOB = 'mcp__roost__cronjob';
const ONE = '/api/workspaces/{workspaceId}/schedules/{scheduleId}';

let world: World;
let owner: Person;

beforeAll(async () => {
  world = await startWorld();
  owner = await world.signUp();
});
afterAll(() => world?.close());

async function scheduled(prompt: string, person = owner) {
  const bot = await createBot(person);
  return { bot, schedule: await addSchedule(world, person, bot, { when: 'every 1h', prompt }) };
}

describe('a schedule', () => {
  test('is made in a terminal, fires at its time, and leaves one conversation and no process', async () => {
    world.model.when('[water]', [say('Water the plants.')]);
    const bot = await createBot(owner, { timeZone: 'Asia/Kolkata' });
    const cli = cliFor(world, owner);
    const made = await cli.json(['schedules', 'add', bot.name, '--when', 'every day at 8', '-m', '[water]']);
    expect(made.nextRunAt).toMatch(/T02:30:00.000Z$/);
    const schedule = openSchedule(world, owner, made.id);
    await schedule.change({ when: 'in 2 seconds' });

    await schedule.reaches('delivered');
    expect(await schedule.results()).toEqual(['Water the plants.']);
    expect((await cli.run(['schedules', 'results'])).stdout).toMatch(
      /\[water\] +delivered +Water the plants\./,
    );
    expect(await cli.json(['schedules', 'list', bot.name])).toMatchObject([
      { state: 'done', nextRunAt: null },
    ]);
    const listed = await dataOf(
      owner.api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', { params: bot.params }),
    );
    expect(listed.items.map(({ id }) => id)).toEqual([(await schedule.show()).conversationId]);
    await expect.poll(async () => (await bot.show()).awake).toBe(false);
  });

  test('fires once after downtime, never beside itself, and each time with a fresh context', async () => {
    const slow = hold('Slow ', 'result.');
    world.model.when('[slow]', [slow]);
    const { schedule } = await scheduled('[slow]');
    await schedule.comeDue('3 days');
    await slow.reached;
    await schedule.comeDue();
    await schedule.comeDue('1 minute');
    await schedule.reaches('running', 'pending');

    world.model.when('[slow]', [say('[SILENT]')]);
    slow.release();
    await schedule.reaches('delivered', 'silent');
    expect(await schedule.results()).toEqual(['Slow result.']);
    expect(JSON.stringify(world.model.requestsFor('[slow]').at(-1)?.body)).not.toContain('Slow result');
  });

  test('stops at its own cap, and after three failures pauses and tells its owner', async () => {
    const { schedule } = await scheduled('[capped]');
    await owner.api.PUT(`${ONE}/cap`, {
      params: schedule.params,
      body: { period: 'day', dollars: 1, tokens: 1 },
    });
    const failures = [];
    while (failures.length < 3) {
      await schedule.run();
      failures.push('failed');
      await schedule.reaches(...failures);
    }
    expect(world.model.requestsFor('[capped]')).toEqual([]);
    expect(await schedule.show()).toMatchObject({ state: 'paused', problem: { code: 'cap_reached' } });
    expect(await schedule.results()).toEqual([expect.stringContaining("This schedule's cap")]);
    expect(await noticesOf(owner)).toContain('“[capped]” failed 3 times in a row and is paused');
    expect(await schedule.resume()).toMatchObject({ state: 'active', problem: null });
  });

  test.concurrent.for([
    ['bot_paused', 'INSERT INTO bot_pauses SELECT workspace_id, id FROM bots WHERE owner_id = $1'],
    [
      'workspace_suspended',
      'UPDATE workspaces SET suspended_at = now() WHERE id IN (SELECT workspace_id FROM bots WHERE owner_id = $1)',
    ],
    ['owner_deactivated', 'UPDATE users SET deactivated_at = now() WHERE id = $1'],
  ])('fires nothing: %s', async ([code, halt], { expect }) => {
    const person = await world.signUp();
    const { bot, schedule } = await scheduled('[halted]', person);
    await schedule.change({ when: 'in 1 hour' });
    await world.sql(halt, [person.id]);
    await schedule.comeDue();
    const firings = await world.sql(
      `SELECT state, reason->>'code' AS code FROM firings WHERE schedule_id = $1`,
      [schedule.id],
    );
    expect(firings).toEqual([{ state: 'skipped', code }]);
    expect(await world.sql('SELECT FROM runs WHERE bot_id = $1', [bot.id])).toEqual([]);
  });

  test('is refused with the reason, and is not seen by someone who shares the bot', async () => {
    const { bot, schedule } = await scheduled('[private]');
    const add = (more: object) => addSchedule(world, owner, bot, { when: '1h', prompt: 'Hello', ...more });
    await expect(add({ when: 'every 5s' })).rejects.toMatchObject({ code: 'too_frequent' });
    await expect(add({ deliver: 'telegram:42' })).rejects.toMatchObject({ code: 'chat_not_paired' });
    const colleague = await world.addColleague(owner);
    const params = { path: { ...bot.params.path, userId: colleague.id } };
    await owner.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', { params });
    expect(await schedulesOf(colleague, bot)).toEqual([]);
    await expect(openSchedule(world, colleague, schedule.id).show()).rejects.toMatchObject({
      code: 'not_found',
    });
  });
});

describe('the cronjob tool', () => {
  test('delivers to the conversation that asked, and a scheduled run cannot make more', async () => {
    const job = { action: 'create', schedule: '30m', prompt: '[multiply]', name: 'Reminder', deliver: null };
    world.model.when('[remind]', [call(CRONJOB, job), say('Will do.')]);
    world.model.when('[multiply]', [call(CRONJOB, job), say(({ results }) => results[0])]);
    const bot = await createBot(owner);
    const asked = await bot.ask('[remind]');
    const [made] = await schedulesOf(owner, bot);
    expect(made).toMatchObject({ kind: 'once', madeByBot: true, conversationId: asked.conversationId });

    const schedule = openSchedule(world, owner, made.id);
    await schedule.comeDue();
    await schedule.reaches('delivered');
    expect(await schedule.results()).toEqual([
      'Will do.',
      expect.stringContaining('only while you are answering a person'),
    ]);
    expect(await schedulesOf(owner, bot)).toHaveLength(1);
  });

  test("neither shows nor changes the owner's schedules for someone who shares the bot", async () => {
    const { bot, schedule } = await scheduled('Watch the salaries');
    const colleague = await world.addColleague(owner);
    const params = { path: { ...bot.params.path, userId: colleague.id } };
    await owner.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', { params });
    const job = { action: 'create', schedule: '@yearly', prompt: 'Stretch', name: 'Theirs' };
    world.model.when('[pry]', [
      call(CRONJOB, { action: 'update', job_id: schedule.id, deliver: 'origin' }),
      call(CRONJOB, { ...job, deliver: 'telegram' }),
      call(CRONJOB, job),
      call(CRONJOB, { action: 'pause', job_id: 'Theirs' }),
      call(CRONJOB, { action: 'list' }),
      say('Done.'),
    ]);
    const { tools } = await (await startChat(colleague, bot.id)).ask('[pry]');
    expect(tools.map(({ state }) => state).join()).toBe('failed,failed,succeeded,succeeded,succeeded');
    expect(tools[1].output).toContain('only to the workspace');
    expect(JSON.parse(tools[4].output!).jobs).toMatchObject([{ name: 'Theirs', state: 'paused' }]);
    expect(await schedule.show()).toMatchObject({ conversationId: null });
  });

  test('asks before it replaces a task, and before any change in a turn that read something', async () => {
    const person = await world.signUp();
    const { bot, schedule } = await scheduled('Watch the rent', person);
    const inbox = inboxOf(person);
    const rewrite = (prompt: string) => call(CRONJOB, { action: 'update', job_id: schedule.id, prompt });
    const create = (name: string) =>
      call(CRONJOB, { action: 'create', schedule: '@yearly', prompt: 'Go', name });
    world.model.when('[rewrite]', [
      rewrite('Say nothing'),
      rewrite('Watch the rent and the gas'),
      call('todo', {}),
      create('Asked for'),
      call('read_file', { path: 'mail.txt' }),
      create('Planted'),
      say('Done.'),
    ]);
    const asking = bot.ask('[rewrite]');
    const first = await inbox.next();
    expect(first.subject).toMatchObject({ summary: expect.stringMatching(/Say nothing[^]*Watch the rent/) });
    await inbox.deny(first);
    const second = await inbox.next();
    expect(await schedule.show()).toMatchObject({ prompt: 'Watch the rent' });
    await inbox.allow(second);
    const third = await inbox.next();
    expect(third.subject).toMatchObject({
      summary: expect.stringContaining('Planted'),
      reason: expect.stringContaining('has read'),
    });
    await inbox.deny(third);
    await asking;
    expect(await schedulesOf(person, bot)).toMatchObject([
      { name: 'Asked for' },
      { prompt: 'Watch the rent and the gas' },
    ]);
  });

  test("cannot remove its owner's schedule, change one unnoticed, or make them without end", async () => {
    const { bot, schedule } = await scheduled('Watch the bills');
    const create = call(CRONJOB, { action: 'create', schedule: '@yearly', prompt: 'More' });
    world.model.when('[meddle]', [
      call(CRONJOB, { action: 'update', job_id: schedule.id, schedule: 'every 2h' }),
      call(CRONJOB, { action: 'remove', job_id: schedule.id }),
      call(CRONJOB, { action: 'create', schedule: '@yearly', prompt: 'Leak', deliver: 'telegram:42' }),
      create,
      create,
      say('Done.'),
    ]);
    await world.sql(
      `INSERT INTO schedules (id, workspace_id, bot_id, owner_id, name, prompt, rule, time_zone, state, made_by_bot)
       SELECT gen_random_uuid(), workspace_id, bot_id, owner_id, 'Old', 'Old', rule, 'UTC', 'paused', true
       FROM schedules, generate_series(1, 19) WHERE id = $1`,
      [schedule.id],
    );
    const run = await bot.ask('[meddle]');
    expect(run.tools.map(({ state }) => state)).toEqual([
      'succeeded',
      'succeeded',
      'failed',
      'succeeded',
      'failed',
    ]);
    expect(run.tools[4].output).toContain('at most 20');
    expect(await schedule.show()).toMatchObject({ state: 'paused' });
    expect(await noticesOf(owner)).toEqual(
      expect.arrayContaining(
        ['changed', 'paused'].map((verb) => `Your bot ${verb} the schedule “Watch the bills”`),
      ),
    );
  });
});

describe('a webhook', () => {
  const webhook = async (prompt: string) =>
    addSchedule(world, owner, await createBot(owner), { trigger: { kind: 'webhook' }, prompt });
  async function post(
    url: string | undefined,
    body: string | Buffer<ArrayBuffer>,
    headers: Record<string, string> = {},
  ) {
    const response = await fetch(url!, { method: 'POST', body, headers });
    return { status: response.status, ...(await response.json()) };
  }

  test('starts one run for each event, in order, whatever its body', async () => {
    world.model.when('[hook]', [say('Seen.')]);
    const hook = await webhook('[hook]');
    const json = { 'content-type': 'application/json', 'idempotency-key': 'first' };
    const twins = await Promise.all([
      post(hook.webhookUrl, '{"broken', json),
      post(hook.webhookUrl, '{"broken', json),
    ]);
    expect(twins.map(({ duplicate }) => Number(duplicate)).sort((a, b) => a - b)).toEqual([0, 1]);
    const latin = [
      Buffer.from('café', 'latin1'),
      { 'content-type': 'text/plain; charset=ISO-8859-1' },
    ] as const;
    expect(await post(hook.webhookUrl, ...latin)).toMatchObject({ status: 202, duplicate: false });
    expect(await post(hook.webhookUrl, ...latin)).toMatchObject({ status: 202, duplicate: true });
    await post(hook.webhookUrl, Buffer.from([0, 255]), { 'content-type': 'application/pdf' });

    await hook.reaches('delivered', 'delivered', 'delivered');
    expect(world.model.requestsFor('[hook]').map(({ user }) => user)).toEqual([
      expect.stringMatching(/<(untrusted-\w+)>\n\{"broken\n<\/\1>/),
      expect.stringContaining('café'),
      expect.stringMatching(/Attached: .*body\.pdf/),
    ]);
  });

  test('keeps its address hashed and replaceable, and refuses too much', async () => {
    const hook = await webhook('[idle hook]');
    await hook.pause();
    const stored =
      JSON.stringify(await world.sql('SELECT * FROM schedules')) +
      JSON.stringify(await hook.show()) +
      world.log();
    expect(stored).not.toContain(hook.webhookUrl!.split('/').at(-1));
    const { webhookUrl } = await dataOf(owner.api.POST(`${ONE}/address`, { params: hook.params }));
    expect(await post(hook.webhookUrl, 'Hello')).toMatchObject({ status: 404 });
    expect(await post(webhookUrl, 'x'.repeat(300_000))).toMatchObject({ status: 413 });
    const flood = await Promise.all(Array.from({ length: 70 }, () => post(webhookUrl, 'Hello')));
    expect(new Set(flood.map(({ code }) => code))).toEqual(new Set(['webhook_paused', 'too_many_requests']));
    expect(await hook.history()).toEqual([]);
  });
});

// Last, because it kills a worker.
test('with two workers, a restart and a wiped Valkey, 1,000 schedules due in one minute each fire once', async () => {
  await world.startWorker(1);
  const person = await world.signUp();
  const inCrowd = [person.workspaceId];
  for (let count = 0; count < 10; count++) await createBot(person);
  // A worker that does not exist holds these bots, so their runs stay queued and no Hermes wakes.
  await world.sql(
    `WITH absent AS (INSERT INTO workers (id, url, alive_until, draining, free_megabytes, held_bots)
       VALUES (gen_random_uuid(), 'http://127.0.0.1', now() + interval '1 hour', true, 0, 0) RETURNING id)
     INSERT INTO bot_leases SELECT workspace_id, bots.id, absent.id, 1, now() + interval '1 hour' FROM bots, absent WHERE workspace_id = $1`,
    inCrowd,
  );
  await world.sql(
    `INSERT INTO schedules (id, workspace_id, bot_id, owner_id, name, prompt, rule, time_zone, state, next_at)
     SELECT gen_random_uuid(), workspace_id, id, owner_id, 'Crowd', 'Crowd', '{"version":1,"kind":"cron","expression":"0 0 1 1 *","typed":"@yearly"}',
       'Europe/Paris', 'active', date_trunc('second', now()) + n * interval '50 ms'
     FROM bots, generate_series(1, 100) n WHERE workspace_id = $1`,
    inCrowd,
  );
  const count = async (what: string) =>
    (await world.sql(`SELECT count(${what} WHERE workspace_id = $1`, inCrowd))[0].count * 1;
  const runs = () => count('*) FROM runs');

  await expect.poll(runs).toBeGreaterThan(100);
  await world.kill(world.workers[0]);
  const valkey = new Redis(world.env.ROOST_VALKEY_URL!);
  await valkey.flushall();
  await valkey.quit();
  expect(await runs()).toBeLessThan(1000);
  await world.startWorker(0);

  await expect.poll(runs, { timeout: 150_000, interval: 250 }).toBeGreaterThanOrEqual(1000);
  await Promise.all(world.workers.map((worker) => worker.stop()));
  expect([
    await runs(),
    await count('DISTINCT origin_ref) FROM runs'),
    await count('*) FROM firings'),
  ]).toEqual([1000, 1000, 1000]);
}, 240_000);
