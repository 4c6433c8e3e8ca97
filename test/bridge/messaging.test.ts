import { afterAll, beforeAll, expect, test } from 'vitest';
import { dataOf, fileBody } from '#api-client';
import type { Person } from '#test/accounts';
import { inboxOf, runNumber, send, setUpOffice } from '#test/approvals';
import { accessTo, connectClient, makeToken, overStdio, post } from '#test/bridge';
import { type ChatPlatforms, pairedChannel, startChatPlatforms, type TestChannel } from '#test/channels';
import { hermesProgram, scratchHermesFolder } from '#test/hermes-folder';
import { call, hold, say } from '#test/scripted-model';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

let platforms: ChatPlatforms;
let world: World;
let owner: Person;
let bot: TestBot;
let telegram: TestChannel;
let slack: TestChannel;

beforeAll(async () => {
  platforms = await startChatPlatforms();
  world = await startWorld({ env: { ...platforms.env, ROOST_APPROVAL_HOLD_SECONDS: '0' } });
  owner = await world.signUp();
  bot = await createBot(owner);
  [telegram, slack] = await Promise.all([
    pairedChannel(owner, bot, platforms.telegram),
    pairedChannel(owner, bot, platforms.slack),
  ]);
});
afterAll(async () => {
  await world?.close();
  await platforms?.close();
});

const said = (events: any[]) => events.map(({ role, content }) => `${role}: ${content}`);

test.for([
  [1, 'HTTP'],
  [2, 'HTTP'],
  [1, 'stdio'],
  [2, 'stdio'],
] as const)('SDK %i over %s sends, catches up, approves and delegates', async ([major, transport]) => {
  const tag = `${transport}${major}`;
  world.model.when(`${tag} ping`, [say('pong')]);
  const [granted, hidden] = [await bot.startChat(), await bot.startChat()];
  await granted.ask(`${tag} ping, old`);
  const access = accessTo(['messages:read', 'messages:send', 'approvals', 'tasks'], {
    conversations: [granted.id],
    channels: [telegram.target],
  });
  const flags = [
    '--conversation',
    granted.id,
    '--channel',
    'telegram',
    '--approvals',
    '--tasks',
    '--name',
    tag,
  ];
  const place =
    transport === 'HTTP' ? await makeToken(owner, bot, access, tag) : overStdio(world, owner, flags);
  const first = await connectClient(major, place);

  const start = await first.json('events_poll');
  expect(start.events).toEqual([]);
  expect((await first.json('channels_list')).channels).toMatchObject([
    { target: telegram.target, chat_type: 'dm' },
  ]);
  const sent = await first.json('messages_send', { target: telegram.target, message: `Hello ${tag}` });
  expect(sent).toMatchObject({ success: true, message_id: expect.any(String) });
  if (major === 2) {
    const retried = await first.json('messages_send', { target: telegram.target, message: `Hello ${tag}` });
    expect(retried).toMatchObject({ ...sent, repeated: true });
  }
  expect(await first.json('messages_send', { target: slack.target, message: `Hello ${tag}` })).toMatchObject({
    code: 'channel_not_found',
  });
  expect((await first.json('conversations_list')).conversations).toMatchObject([{ session_key: granted.id }]);
  for (const tool of ['conversation_get', 'messages_read', 'attachments_fetch', 'events_poll'])
    expect(await first.json(tool, { session_key: hidden.id, message_id: '1' }), tool).toMatchObject({
      code: 'not_found',
    });
  world.model.when(`${tag} count`, [say('Nine herons.')]);
  const { task_id } = await first.json('task_start', { task: `${tag} count` });
  await first.close();

  await granted.ask(`${tag} ping, missed`);
  world.model.when(`${tag} tidy`, [
    call('terminal', { command: `mkdir -p ${tag} && rm -rf ${tag} && echo gone-$((6 * 7))` }),
    say('Waiting.'),
  ]);
  world.model.when(`rm -rf ${tag}`, [
    call('terminal', { command: `mkdir -p ${tag} && rm -rf ${tag} && echo gone-$((6 * 7))` }),
    say(({ results }) => results.at(-1) ?? ''),
  ]);
  expect((await hidden.ask(`${tag} tidy`)).status).toBe('waiting');

  const again = await connectClient(major, place);
  const { events } = await again.json('events_poll', { after_cursor: start.next_cursor });
  expect(said(events.slice(0, -1))).toEqual([`user: ${tag} ping, missed`, 'assistant: pong']);
  expect(events.at(-1)).toMatchObject({ type: 'approval_requested', session_key: null });
  expect(await again.json('task_get', { task_id, wait_ms: 50_000 })).toMatchObject({
    status: 'succeeded',
    result: 'Nine herons.',
  });

  const [approval] = (await again.json('permissions_list_open')).approvals;
  expect(await again.json('permissions_respond', { id: approval.id, decision: 'allow-once' })).toMatchObject({
    resolved: true,
  });
  expect((await runNumber(hidden, 2)).reply).toContain('gone-42');
  expect((await inboxOf(owner).show(approval)).decidedFrom).toBe(`the MCP client "${tag}"`);
  expect(await again.json('permissions_respond', { id: hidden.id, decision: 'deny' })).toMatchObject({
    code: 'not_found',
  });
  expect([telegram.saying(`Hello ${tag}`).length, slack.saying(`Hello ${tag}`).length]).toEqual([1, 0]);
});

test("the ten tools have the schemas of Hermes's own, and those not granted say how to get them", async () => {
  const { env } = scratchHermesFolder();
  const command = await hermesProgram();
  const [hermes, roost] = await Promise.all([
    connectClient(1, {
      command,
      args: ['mcp', 'serve'],
      env: env as Record<string, string>,
    }),
    connectClient(1, overStdio(world, owner)),
  ]);
  const schemasOf = async (client: typeof roost) =>
    JSON.parse(
      JSON.stringify(
        Object.fromEntries((await client.tools()).map(({ name, inputSchema }) => [name, inputSchema])),
      ),
      (key, value) => (key === 'title' || key === 'description' ? undefined : value),
    );
  const theirs = await schemasOf(hermes);
  expect(Object.keys(theirs)).toHaveLength(10);
  expect(await schemasOf(roost)).toEqual(theirs);

  expect((await roost.json('messages_send', { target: telegram.target, message: 'No' })).error).toContain(
    '--channel',
  );
  expect((await roost.json('permissions_list_open')).error).toContain('--approvals');
  expect(await roost.json('task_start', { task: 'No' })).toMatchObject({ code: 'not_granted' });
  await expect(roost.call('terminal', { command: 'id' })).rejects.toThrow('has no tool terminal');
});

test("reading leaves the bot asleep, and `own` leaves out a guest's chat", async () => {
  world.model.when('See this', [say('Seen.')]);
  const chat = await bot.startChat();
  const file = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/attachments', {
      params: { ...chat.params, query: { name: 'note.txt' } },
      ...fileBody(new Blob(['Herons'])),
    }),
  );
  await chat.ask('See this', { attachmentIds: [file.id] });
  await telegram.pair('colleague', 'guest');
  platforms.telegram.write({ from: 'colleague', text: 'See this, from a guest' });
  await telegram.says('Seen.', platforms.telegram.privateChat('colleague'));
  await bot.sleep();
  const leases = () => world.sql('SELECT fence FROM bot_leases WHERE bot_id = $1', [bot.id]);
  const before = await leases();

  const own = await connectClient(2, await makeToken(owner, bot, accessTo(['messages:read'])));
  const all = await connectClient(
    2,
    await makeToken(owner, bot, accessTo(['messages:read'], { conversations: 'all' })),
  );
  expect((await own.json('conversations_list', { search: 'see THIS' })).count).toBe(1);
  expect((await all.json('conversations_list', { search: 'see THIS' })).count).toBe(2);
  expect(
    (await all.json('conversations_list', { search: 'see THIS', platform: 'Telegram', limit: 0 })).count,
  ).toBe(1);
  const session_key = chat.id;
  const read = await own.json('messages_read', { session_key });
  expect([read.total_in_session, said(read.messages)]).toEqual([2, ['user: See this', 'assistant: Seen.']]);
  expect((await own.json('conversation_get', { session_key })).total_tokens).toBeGreaterThan(0);
  expect(
    (await own.json('attachments_fetch', { session_key, message_id: read.messages[0].id })).attachments,
  ).toMatchObject([{ name: 'note.txt', data: btoa('Herons') }]);
  expect(await own.json('events_wait', { timeout_ms: 1 })).toEqual({ event: null, reason: 'timeout' });
  expect(await leases()).toEqual(before);
});

test('a client that connects hears nothing old, and notices a conversation that starts later', async () => {
  const client = await connectClient(2, await makeToken(owner, bot, accessTo(['messages:read'])));
  const { events, next_cursor } = await client.json('events_poll');
  expect(events).toEqual([]);
  const chat = await bot.startChat();
  await chat.ask('Something new');
  const { event } = await client.json('events_wait', { after_cursor: next_cursor });
  expect(event).toMatchObject({ session_key: chat.id, content: 'Something new' });
});

test('a reader who follows the cursor during concurrent commits gets every event once', async () => {
  const chats = await Promise.all([1, 2, 3].map(() => bot.startChat()));
  const client = await connectClient(2, await makeToken(owner, bot, accessTo(['messages:read'])));
  const texts = Array.from({ length: 40 }, (_, index) => `burst ${index}`);
  const waiting = client.json('events_wait');
  // Every other transaction lingers after its insert, so that they commit out of order.
  const writes = texts.map((text, index) =>
    world.sql(
      `WITH added AS (INSERT INTO runs (id, workspace_id, bot_id, conversation_id, seq, origin, author_name, text, status, finished_at)
         VALUES (uuidv7(), $1, $2, $3, $4, 'chat', 'owner', $5, 'cancelled', now()) RETURNING id) SELECT pg_sleep($6) FROM added`,
      [owner.workspaceId, bot.id, chats[index % 3].id, index + 1, text, index % 2 ? 0 : 0.02],
    ),
  );
  const seen = [(await waiting).event];
  while (seen.length < texts.length)
    seen.push((await client.json('events_wait', { after_cursor: seen.at(-1).cursor })).event);
  await Promise.all(writes);
  expect(seen.map(({ content }): string => content).sort()).toEqual(texts.sort());
});

test("files come from the bot's working folder only, and a failed delivery says so", async () => {
  const client = await connectClient(
    1,
    await makeToken(owner, bot, accessTo(['messages:send', 'tools'], { channels: 'all' })),
  );
  await client.call('terminal', { command: 'echo herons > count.txt; ln -s ../.hermes/state.db link.db' });
  const sendFile = (path: string) =>
    client.json('messages_send', { target: 'telegram', message: `The count\nMEDIA:${path}` });
  for (const path of [
    '/etc/hosts.txt',
    '/home/bot/.hermes/state.db',
    '/home/bot/work/link.db',
    '/home/bot/work/absent.txt',
  ])
    expect((await sendFile(path)).error, path).toBeTruthy();
  expect(telegram.saying('The count')).toEqual([]);
  expect(await sendFile('/home/bot/work/count.txt')).toMatchObject({ success: true });
  expect(JSON.stringify(platforms.telegram.delivered().at(-1))).toContain('count.txt');

  platforms.telegram.failNextSend('no_access');
  expect(await client.json('messages_send', { target: 'telegram', message: 'Lost' })).toMatchObject({
    success: false,
    error: expect.stringContaining('not delivered'),
  });
});

test("the bot's tools give no way to a chat, not even through a schedule", async () => {
  const body = { when: '@yearly', prompt: 'Look back.', deliver: 'telegram' };
  const { id } = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', { params: bot.params, body }),
  );
  const client = await connectClient(2, await makeToken(owner, bot, accessTo(['tools'])));
  const cronjob = async (input: object) => (await client.call('cronjob', input)).text;
  expect(await cronjob({ action: 'list' })).toMatch(/count\W+0.*chats\W+\[\]/);
  expect(
    await cronjob({ action: 'create', schedule: '0 9 * * *', prompt: 'Hello', deliver: 'telegram' }),
  ).toContain('only to the workspace');
  expect(await cronjob({ action: 'update', job_id: id, prompt: 'Hello' })).toContain('does not name one job');
  expect(await client.json('channels_list')).toMatchObject({ code: 'not_granted' });
});

test("a task is its client's alone, cannot approve itself, and can be followed and cancelled", async () => {
  const office = await setUpOffice(world);
  const token = () => makeToken(office.owner, office.bot, accessTo(['tasks', 'approvals']));
  const [client, other] = [await connectClient(2, await token()), await connectClient(1, await token())];
  const wanted = { task: office.script(send('first@example.com')), idempotency_key: 'once' };
  const { task_id } = await client.json('task_start', wanted);
  expect((await client.json('task_start', wanted)).task_id).toBe(task_id);
  expect(await other.json('task_get', { task_id })).toMatchObject({ code: 'not_found' });
  await expect
    .poll(async () => (await client.json('task_get', { task_id })).status)
    .toBe('waiting_for_approval');

  const decision = { id: (await office.inbox.next()).id, decision: 'allow-once' };
  expect(await client.json('permissions_respond', decision)).toMatchObject({ code: 'own_request' });
  expect(await other.json('permissions_respond', decision)).toMatchObject({ resolved: true });
  expect(await client.json('task_get', { task_id, wait_ms: 50_000 })).toMatchObject({
    status: 'succeeded',
    done: true,
  });
  expect(office.sent()).toEqual([{ to: 'first@example.com', body: 'Hello' }]);

  const waits = await client.json('task_start', { task: office.script(send('second@example.com')) });
  await office.inbox.next();
  expect(await client.json('task_cancel', waits)).toMatchObject({ status: 'cancelled' });
  expect(await office.inbox.pending()).toEqual([]);

  const slow = await client.json('task_start', {
    task: office.script(call('terminal', { command: 'sleep 1' }), hold('Working')),
  });
  const progress: unknown[] = [];
  const following = client.json(
    'task_get',
    { ...slow, wait_ms: 50_000 },
    { onprogress: ({ message }) => progress.push(message) },
  );
  await expect.poll(() => progress).not.toEqual([]);
  await client.json('task_cancel', slow);
  expect(await following).toMatchObject({ status: 'cancelled', steps: [{ tool: 'terminal' }] });
  expect((await client.json('tasks_list')).count).toBe(3);
});

test('a Discord channel that is not granted cannot be passed off as a thread', async () => {
  const { target } = await pairedChannel(owner, bot, platforms.discord);
  const access = accessTo(['messages:send'], { channels: [target] });
  const client = await connectClient(2, await makeToken(owner, bot, access));
  const sendTo = (to: string) => client.json('messages_send', { target: to, message: 'Hello' });
  expect(await sendTo(`${target}:123456789012345678`)).toMatchObject({ code: 'chat_not_paired' });
  expect(await sendTo(target)).toMatchObject({ success: true });
});

test('a client cannot answer for a schedule that it made', async () => {
  const office = await setUpOffice(world);
  const connectWith = async (...scopes: ('tools' | 'approvals')[]) =>
    connectClient(2, await makeToken(office.owner, office.bot, accessTo(scopes)));
  const [maker, other] = [await connectWith('tools', 'approvals'), await connectWith('approvals')];
  const prompt = office.script(send('third@example.com'));
  await maker.call('cronjob', { action: 'create', name: 'Post', schedule: '0 9 * * *', prompt });
  await maker.call('cronjob', { action: 'run', job_id: 'Post' });
  const decision = { id: (await office.inbox.next()).id, decision: 'allow-once' };
  expect(await maker.json('permissions_respond', decision)).toMatchObject({ code: 'own_request' });
  expect(await other.json('permissions_respond', decision)).toMatchObject({ resolved: true });
});

test("a client's token does not come back with its person", async () => {
  const person = await world.signUp();
  const { url, token } = await makeToken(person, await createBot(person), accessTo(['messages:read']));
  expect((await post(url, token)).status).toBe(200);
  const { api } = await world.operator();
  const params = { path: { userId: person.id } };
  for (const deactivated of [true, false])
    await dataOf(api.PATCH('/api/admin/people/{userId}', { params, body: { deactivated } }));
  expect((await post(url, token)).status).toBe(401);
});
