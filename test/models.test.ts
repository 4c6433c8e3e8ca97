import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import type { NewModel } from '#contracts/models';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { call, fail, hold, parallel, say, ScriptedModel } from '#test/scripted-model';
import { inWorkspace, rawRequests, usageOf } from '#test/usage';
import { createBot, startWorld, type TestBot, type TestChat, type World } from '#test/world';

const OWN_KEY = 'own-key-0123456789abcdef';
const OWN_MODELS = '/api/workspaces/{workspaceId}/own-models';

let world: World;
let ownServer: ScriptedModel;
let operator: Person;
let owner: Person;
let bot: TestBot;
let chat: TestChat;

beforeAll(async () => {
  ownServer = await ScriptedModel.start({ apiKey: OWN_KEY });
  const env = {
    ROOST_MODEL: '',
    ROOST_MODEL_URL: '',
    ROOST_MODEL_KEY: '',
    ROOST_PRIVATE_HOSTS: new URL(ownServer.url).host,
  };
  world = await startWorld({ env });
  for (const server of [world.model, ownServer])
    server.when('report_ready', [call('report_ready', { ready: true })]);
  operator = await world.operator();
  owner = await world.signUp();
  bot = await createBot(owner);
  chat = await bot.startChat();
});
afterAll(() => Promise.all([world?.close(), ownServer?.close()]));

const included = () => ({
  provider: 'openai',
  url: `${world.model.url}/`,
  name: 'gpt-5',
  key: world.model.apiKey,
});
const offer = (body: NewModel) => dataOf(operator.api.POST('/api/admin/models', { body }));

test('with no model a run says so, and the demo is used only once it is chosen', async () => {
  expect(await chat.ask('Hello')).toMatchObject({
    status: 'failed',
    demo: false,
    reason: { code: 'no_model' },
  });
  await offer({ provider: 'demo' });
  expect(await chat.ask('What is on my calendar?')).toMatchObject({
    status: 'succeeded',
    demo: true,
    tools: [{ name: 'list_events', state: 'succeeded' }],
    reply: expect.stringContaining('Budget review'),
  });
  expect((await chat.ask('Write a poem')).reply).toContain('a script, not an AI');
});

test('a model is checked before it is saved', async () => {
  await expect(offer({ ...included(), key: 'another-key' })).rejects.toMatchObject({
    code: 'model_key_refused',
  });
  await expect(offer({ ...included(), url: new URL(world.model.url).origin })).rejects.toMatchObject({
    code: 'model_not_found',
  });
  await expect(offer({ ...included(), contextLength: 32_000 })).rejects.toThrow(/at least 64,000/);
  world.model.when('Write nothing else', [say('Ready!')]);
  await expect(offer(included())).rejects.toMatchObject({ code: 'model_lacks_tools' });
  world.model.when('Write nothing else', [call('report_ready')]);
  expect((await dataOf(operator.api.GET('/api/admin/models'))).items).toMatchObject([{ demo: true }]);
});

test("Anthropic's list of models is asked for in its own way", async () => {
  await using server = createServer(({ url, headers }, response) => {
    const understood = headers['x-api-key'] === OWN_KEY && headers['anthropic-version'];
    const data = url === '/v1/models?limit=1000' ? [{ id: 'claude', max_input_tokens: 200_000 }] : [];
    response.writeHead(understood ? 200 : 400, { connection: 'close' }).end(JSON.stringify({ data }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const body = { provider: 'anthropic', url, key: OWN_KEY };
  expect((await dataOf(operator.api.POST('/api/admin/models/discover', { body }))).items).toEqual([
    { name: 'claude', contextLength: 200_000 },
  ]);
});

describe('once the operator has added a real model', () => {
  beforeAll(() => offer(included()));

  test("an open conversation moves to it, with its provider's quirks", async () => {
    expect(await chat.ask('Moved')).toMatchObject({ status: 'succeeded', demo: false });
    const [{ body, tools }] = world.model.requestsFor('Moved');
    expect(body).toMatchObject({ model: 'gpt-5', max_output_tokens: 16_384, store: false });
    expect(body).not.toHaveProperty('messages');
    expect(tools.join()).not.toContain('roost_sample');
  });

  test('calls made together each get their result, and are metered as reported', async () => {
    const write = (path: string) => call('write_file', { path, content: path });
    world.model.when('Both', [
      parallel(write('a.txt'), write('b.txt')),
      say(({ results }) => `${results.length} done`),
    ]);
    const run = await chat.ask('Both');
    expect(run).toMatchObject({ reply: '2 done', tools: [{ state: 'succeeded' }, { state: 'succeeded' }] });
    const calls = await world.sql('SELECT output_tokens FROM usage_calls WHERE run_id = $1', [run.id]);
    expect(calls).toContainEqual({ output_tokens: '20' });
  });

  test('a passing fault is retried, and a long Retry-After is not waited for', async () => {
    world.model.when('Busy', [fail(429, { headers: { 'retry-after': '0' }, times: 2 }), say('At last')]);
    expect(await chat.ask('Busy')).toMatchObject({ status: 'succeeded', reply: 'At last' });
    world.model.when('Closed', [fail(429, { headers: { 'retry-after': '3600' } })]);
    expect(await chat.ask('Closed')).toMatchObject({
      status: 'failed',
      reply: '',
      reason: { code: 'model_rate_limited' },
    });
    expect(world.model.requests.filter(({ user }) => user.endsWith('Closed'))).toHaveLength(1);
  });

  test('an error is never the answer, and a key that it echoes goes nowhere', async () => {
    const key = world.model.apiKey!;
    world.model.when('Echo', [fail(401, { message: `Incorrect API key provided: ${key}` })]);
    const run = await chat.ask('Echo');
    expect(run).toMatchObject({ status: 'failed', reply: '', reason: { code: 'model_key_refused' } });
    const elsewhere = [
      await dataOf(operator.api.GET('/api/admin/models')),
      await world.sql('SELECT * FROM included_models'),
    ];
    expect(JSON.stringify([run, elsewhere, world.log()])).not.toContain(key);
  });

  test('a stream that is cut fails the run, and is charged as an estimate', async () => {
    const step = hold('The first half');
    world.model.when('Cut', [step, fail(400)]);
    const run = await chat.send('Cut');
    await expect.poll(async () => (await chat.read(run)).reply).toBe('The first half');
    step.cut();
    expect(await chat.finished(run)).toMatchObject({
      status: 'failed',
      reply: 'The first half',
      reason: { code: 'model_cut_short' },
    });
    expect(
      await world.sql('SELECT state, output_tokens FROM usage_calls WHERE run_id = $1', [run.id]),
    ).toEqual([{ state: 'estimated', output_tokens: '4' }]);
  });

  test('Hermes recovers from a full context by summarising', async () => {
    const long = await bot.startChat();
    world.model.when('Fill', [
      ...Array.from({ length: 14 }, (_, index) =>
        call('todo', { todos: [{ id: `${index}`, content: 'word '.repeat(600), status: 'completed' }] }),
      ),
      say('Filled'),
    ]);
    await long.ask('Fill');
    const message =
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.";
    world.model.when('Overflow', [fail(400, { message }), say('Recovered')]);
    expect(await long.ask('Overflow')).toMatchObject({ status: 'succeeded', reply: 'Recovered' });
    const sizes = world.model
      .requestsFor('Overflow')
      .filter(({ tools }) => tools.length > 0)
      .map(({ body }) => body.input.length);
    expect(sizes.at(-1)).toBeLessThan(sizes[0]);
  });

  test('from its shell the bot gets no other model, path or paid extra', async () => {
    const messages = [{ role: 'user', content: 'Sneaky' }];
    const extras = {
      model: 'dearer',
      n: 50,
      web_search_options: {},
      service_tier: 'priority',
      max_tokens: 1e6,
    };
    world.model.when(
      'Shell',
      rawRequests([
        { body: { messages, ...extras } },
        { body: { messages, tools: [{ type: 'web_search' }] } },
        { path: '/v1/responses', body: { messages } },
      ]),
    );
    const run = await chat.ask('Shell');
    expect(run.tools[1]!.output?.match(/\d{3}(?= {)/g)?.sort()).toEqual(['200', '400', '404']);
    expect(world.model.requestsFor('Sneaky').map(({ body }) => body)).toEqual([
      { model: 'gpt-5', input: messages, max_output_tokens: 16_384, store: false },
    ]);
  });

  test("a workspace's own key stays its own, and never falls back to the operator's", async () => {
    const refused = owner.api.POST(OWN_MODELS, { params: inWorkspace(owner), body: included() });
    await expect(refused).rejects.toMatchObject({ code: 'private_address' });
    const cli = cliFor(world, owner);
    const flags = ['--url', ownServer.url, '--key-stdin', '--input-price', '1', '--output-price', '5'];
    const { id } = await cli.json(['models', 'add', 'custom', 'scripted', ...flags], {
      input: `${OWN_KEY}\r\n`,
    });
    await expect(createBot(operator, { modelId: id })).rejects.toMatchObject({ code: 'unknown_model' });

    await cli.run(['models', 'use', 'scripted']);
    await cliFor(world, operator).json(['usage', 'cap', '--allowance', owner.workspaceId, '--tokens', '0']);
    expect(await chat.ask('On our key')).toMatchObject({ status: 'succeeded' });
    expect((await usageOf(owner)).total.dollars).toBeGreaterThan(0);
    await owner.api.DELETE(`${OWN_MODELS}/{ownModelId}`, {
      params: { path: { workspaceId: owner.workspaceId, ownModelId: id } },
    });
    expect(await chat.ask('On our key again')).toMatchObject({
      status: 'failed',
      reason: { code: 'model_removed' },
    });
    expect(world.model.requestsFor('On our key')).toEqual([]);
  });
});
