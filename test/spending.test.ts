import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import { HELPER_URL } from '#hermes';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { call, hold } from '#test/scripted-model';
import { capOf, inWorkspace, rawRequests, spendersOf, usageOf } from '#test/usage';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

// The scripted model reports 100 tokens in and 20 out, so a call costs $0.0005 at these prices.
const ONE_CALL = { dollars: 0.0005, tokens: 120, calls: 1, unpricedCalls: 0 };
const BOT_CAP = '/api/workspaces/{workspaceId}/bots/{botId}/cap';

let world: World;
let admin: Person;
let member: Person;
let bot: TestBot;

beforeAll(async () => {
  world = await startWorld({ env: { ROOST_MODEL_PRICES: '2,15' } });
  admin = await world.signUp('admin');
  member = await world.addColleague(admin);
  bot = await createBot(member);
});
afterAll(() => world?.close());

const noticesOf = async (person: Person) =>
  (await dataOf(person.api.GET('/api/workspaces/{workspaceId}/notices', { params: inWorkspace(person) })))
    .items;
const callsOf = (run: { id: string }) =>
  world.sql('SELECT * FROM usage_calls WHERE run_id = $1 ORDER BY id', [run.id]);

test('the ledger outlives a bot, shows an admin no content, and keeps a formula as text', async () => {
  const mine = await createBot(admin, { name: '=1+1' });
  expect(await mine.ask('From the admin')).toMatchObject({ status: 'succeeded' });
  await bot.ask('A private matter');
  await admin.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params: mine.params });

  expect(await usageOf(member)).toMatchObject({ scope: 'own', total: ONE_CALL });
  expect((await usageOf(admin)).days.at(-1)).toMatchObject({ dollars: 0.001, tokens: 240 });
  expect((await spendersOf(admin, 'bot')).map(({ name }) => name).sort()).toEqual(['=1+1', bot.name]);
  expect(await spendersOf(member, 'conversation')).toMatchObject([{ name: 'A private matter', ...ONE_CALL }]);
  expect((await spendersOf(admin, 'conversation')).map(({ name }) => name)).toEqual([null, null]);

  const csv = (await cliFor(world, admin).run(['usage', 'export'])).stdout;
  expect(csv.trim().split('\r\n')).toHaveLength(3);
  expect(csv).toContain(",'=1+1,");
  expect(csv).toContain(',scripted,operator,100,0,20,0.000500,reported');
  expect((await cliFor(world, member).run(['usage', 'export'])).stdout).not.toContain(mine.id);
});

test('each cap fails the run before the model is called, and only its keeper can lift it', async () => {
  const chat = await bot.startChat();
  const operator = await world.operator();
  const params = inWorkspace(admin);
  const levels = [
    [
      operator,
      '/api/admin/workspaces/{workspaceId}/allowance',
      params,
      { dollars: 0.01 },
      /allowance .* \$0.01 a month/,
      admin,
    ],
    [
      admin,
      '/api/workspaces/{workspaceId}/cap',
      params,
      { tokens: 1000 },
      /workspace's cap of 1K tokens/,
      member,
    ],
    [member, BOT_CAP, bot.params, { dollars: 0 }, /bot's cap of \$0.00/, admin],
    [
      member,
      '/api/workspaces/{workspaceId}/conversations/{conversationId}/cap',
      chat.params,
      { tokens: 0 },
      /conversation's cap/,
      admin,
    ],
  ] as any[];
  for (const [keeper, path, where, limits, message, other] of levels) {
    await keeper.api.PUT(path, { params: where, body: capOf(limits) });
    await expect(other.api.DELETE(path, { params: where })).rejects.toThrow(/not found|Only/);
    expect(await chat.ask('Over the cap')).toMatchObject({
      status: 'failed',
      reply: '',
      reason: { code: 'cap_reached', message: expect.stringMatching(message) },
    });
    await expect
      .poll(() => noticesOf(member))
      .toMatchObject([{ kind: 'budget', body: expect.stringMatching(message) }]);
    expect(await noticesOf(admin)).toHaveLength(keeper === member ? 0 : 1);
    await keeper.api.DELETE(path, { params: where });
  }
  expect(world.model.requestsFor('Over the cap')).toEqual([]);
  expect(await chat.ask('Now')).toMatchObject({ status: 'succeeded' });
});

test("the installation's cap holds for all workspaces together, and only the operator learns its figures", async () => {
  const operator = await world.operator();
  const { spent } = await dataOf(operator.api.GET('/api/admin/cap'));
  const [ledger] = await world.sql('SELECT sum(micros) / 1e6 AS dollars FROM usage_calls WHERE included');
  expect(spent.dollars).toBe(Number(ledger.dollars));
  expect(spent.dollars).toBeGreaterThan(0);

  // A call reserves between $0.13 and $0.26, so there is room for one at a time.
  await operator.api.PUT('/api/admin/cap', { body: capOf({ dollars: spent.dollars + 0.26 }) });
  const held = hold();
  world.model.when('The last room', [held]);
  const chat = await (await createBot(await world.signUp('neighbour'))).startChat();
  const run = await chat.send('The last room');
  await held.reached;
  const { reason } = await (await createBot(await world.signUp('newcomer'))).ask('No room left');
  expect(reason).toMatchObject({
    code: 'cap_reached',
    message: expect.stringMatching(/^This installation[^$\d]*$/),
  });
  expect(world.model.requestsFor('No room left')).toEqual([]);
  await expect.poll(() => noticesOf(operator)).toMatchObject([{ link: '/admin/workspaces' }]);

  await operator.api.DELETE('/api/admin/cap');
  expect(await noticesOf(operator)).toEqual([]);
  held.release();
  expect(await chat.finished(run)).toMatchObject({ status: 'succeeded' });
});

test("two workspaces that reserve at the same moment cannot share the installation's last room", async () => {
  const [first, second] = [1, 2].map(() => new pg.Client(world.env.ROOST_DATABASE_URL));
  for (const client of [first, second]) onTestFinished(() => client.end());
  await Promise.all([first.connect(), second.connect()]);
  const cap = { period: 'day', micros: 3e9, tokens: 1e9 };
  const wanted = { included: true, held_micros: 2e9, held_tokens: 0 };
  const ask = async (client: pg.Client) =>
    (await client.query('SELECT installation_refusal($1, $2) AS refusal', [wanted, cap])).rows[0].refusal;

  await first.query('BEGIN');
  expect(await ask(first)).toBeNull();
  const late = ask(second);
  await expect
    .poll(() =>
      world.sql(
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'",
      ),
    )
    .not.toEqual([]);
  await first.query('INSERT INTO installation_totals VALUES (current_date, -1, 0, 0, 2e9, 0); COMMIT');
  expect(await late).toMatchObject({ level: 'installation' });
  await first.query('DELETE FROM installation_totals WHERE shard = -1');
});

test("a schedule's run, and the run that continues it, count against the schedule", async () => {
  const chat = await bot.startChat();
  const scheduleId = randomUUID();
  const submit = async (origin: string, originRef: string) => {
    const [run] = await world.sql(
      `WITH c AS (UPDATE conversations SET last_seq = last_seq + 1 WHERE id = $1 RETURNING *)
       INSERT INTO runs (id, workspace_id, bot_id, conversation_id, seq, origin, origin_ref, author_name, text, created_at)
       SELECT $2, workspace_id, bot_id, id, last_seq, $3, $4, 'Roost', 'Report', now() - interval '1 minute' FROM c RETURNING id`,
      [chat.id, randomUUID(), origin, originRef],
    );
    return chat.finished(run);
  };
  await submit('approval', (await submit('schedule', scheduleId)).id);
  expect(await spendersOf(member, 'schedule')).toMatchObject([{ id: scheduleId, calls: 2 }]);

  await world.sql("INSERT INTO spending_caps VALUES ($1, 'schedule', $2, 'day', 1000, 1000000)", [
    member.workspaceId,
    scheduleId,
  ]);
  expect((await submit('schedule', scheduleId)).reason?.message).toMatch(/schedule's cap/);
});

test('parallel requests from the shell get only what the cap has room for', async () => {
  const greedy = await createBot(member);
  const held = hold();
  const body = { messages: [{ role: 'user', content: 'Raw request' }], max_tokens: 8000 };
  const steps = rawRequests(Array.from({ length: 8 }, () => ({ body })));
  world.model.when('Raw request', [held]).when('Spend', steps);
  // Each raw request may cost a little over $0.12, and the turn's own calls need room for their long prompt.
  await member.api.PUT(BOT_CAP, { params: greedy.params, body: capOf({ dollars: 0.35 }) });
  const chat = await greedy.startChat();
  const run = await chat.send('Spend');

  expect(await chat.finished(run)).toMatchObject({ status: 'failed', reason: { code: 'cap_reached' } });
  await expect
    .poll(async () => (await callsOf(run)).map(({ state }) => state))
    .toEqual(['reported', 'reported', 'estimated', 'estimated']);
  expect(world.model.requestsFor('Raw request').length).toBeLessThanOrEqual(2);
  const { spent } = await dataOf(member.api.GET(BOT_CAP, { params: greedy.params }));
  expect(spent.dollars).toBeGreaterThan(0.24);
  expect(spent.dollars).toBeLessThan(0.25);
});

test('a bot that hangs up to dodge the count pays the whole reservation', async () => {
  const body = JSON.stringify({ stream: true, messages: [{ role: 'user', content: 'Dodging' }] });
  const content = `await fetch('${HELPER_URL}/v1/chat/completions', { method: 'POST', body: '${body}' }); process.exit();`;
  world.model.when('Dodging', [hold('So')]);
  world.model.when('Hang up', [
    call('write_file', { path: 'hang.mjs', content }),
    call('terminal', { command: 'node hang.mjs' }),
  ]);
  const run = await bot.ask('Hang up');
  const estimates = async () => (await callsOf(run)).filter(({ state }) => state === 'estimated');
  await expect
    .poll(async () => (await estimates()).map((row) => row.micros === row.held_micros))
    .toEqual([true]);
});

test('a call whose worker dies stays held, and is later charged as an estimate', async () => {
  const step = hold('Half');
  world.model.when('Crash', [step]);
  const run = await (await bot.startChat()).send('Crash');
  await step.reached;
  await world.kill(world.workers[0]!);
  const held = async () => Number((await world.sql('SELECT sum(held_micros) FROM usage_totals'))[0].sum);
  expect(await held()).toBeGreaterThan(0);

  await world.sql("UPDATE usage_calls SET created_at = now() - interval '2 hours' WHERE state = 'reserved'");
  await world.startWorker();
  await expect.poll(() => callsOf(run)).toMatchObject([{ state: 'estimated', output_tokens: '8192' }]);
  expect(await held()).toBe(0);
  expect(await world.sql('SELECT FROM installation_totals WHERE held_micros <> 0')).toEqual([]);
  const [{ sum }] = await world.sql('SELECT sum(micros) FROM usage_calls WHERE workspace_id = $1', [
    admin.workspaceId,
  ]);
  expect((await usageOf(admin)).total.dollars).toBe(sum / 1e6);
});
