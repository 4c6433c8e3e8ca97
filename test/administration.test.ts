import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createSessionApi, dataOf } from '#api-client';
import { type Person, tokenIn } from '#test/accounts';
import { accessTo, makeToken, post } from '#test/bridge';
import { pairedChannel } from '#test/channels';
import { startChatEmulator } from '#test/chat-emulators';
import { cliFor } from '#test/cli';
import { startMcpServer, type TestServer } from '#test/mcp-servers';
import { connected, startHeld } from '#test/operations';
import { processesOf } from '#test/processes';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'B'.repeat(43)}`;

const telegram = await startChatEmulator('telegram');
let world: World;
let operator: Person;
let server: TestServer;

beforeAll(async () => {
  const env = { ROOST_TELEGRAM_API_URL: telegram.apiBase, ROOST_LEASE_SECONDS: '10' };
  [world, server] = await Promise.all([startWorld({ env }), startMcpServer()]);
  operator = await world.operator();
});
afterAll(() => Promise.all([world?.close(), server?.close(), telegram.close()]));

const admin = (...args: string[]) => cliFor(world, operator).json(['admin', ...args]);

async function scheduleFor({ api }: Person, { params }) {
  const body = { when: '@yearly', prompt: 'Look back.' };
  const { id } = await dataOf(
    api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', { params, body }),
  );
  return {
    /** Makes it due, waits until the scheduler has dealt with that, and counts its runs. */
    async runsOnceDue() {
      await world.sql("UPDATE schedules SET state = 'active', next_at = now() WHERE id = $1", [id]);
      await expect
        .poll(() => world.sql('SELECT FROM schedules WHERE id = $1 AND next_at <= now()', [id]))
        .toEqual([]);
      return (await world.sql('SELECT FROM runs WHERE origin_ref = $1', [id])).length;
    },
  };
}

describe('quotas', () => {
  test('refuse with the limit, also when requests race, until the operator lifts them', async () => {
    const owner = await world.signUp();
    await admin(
      'quotas',
      owner.workspaceId,
      '--bots',
      '2',
      '--connections',
      '1',
      '--messages-per-minute',
      '1',
      '--storage-megabytes',
      '1',
    );
    const made = await Promise.allSettled([1, 2, 3, 4].map(() => createBot(owner)));
    const [bot, ...others] = made.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    expect(others).toHaveLength(1);
    await connected(world, server, owner, others[0]);
    await expect(connected(world, server, owner, bot, 'more')).rejects.toMatchObject({
      code: 'quota_reached',
      message: expect.stringContaining('connections, which is 1'),
    });

    const chat = await bot.startChat();
    const upload = await fetch(
      `${world.url}/api/workspaces/${owner.workspaceId}/conversations/${chat.id}/attachments?name=large.bin`,
      {
        method: 'POST',
        headers: { authorization: `Bearer ${owner.token}`, 'content-type': 'application/octet-stream' },
        body: Buffer.alloc(2 ** 21),
      },
    );
    expect(await upload.json()).toMatchObject({
      code: 'quota_reached',
      message: expect.stringContaining('1 MB'),
    });
    await chat.stop(await chat.send('first'));
    await expect(chat.send('second')).rejects.toMatchObject({ code: 'too_many_messages' });
    await admin('quotas', owner.workspaceId, '--bots', 'default');
    await createBot(owner);
  });

  test('one person makes only a few workspaces, since each has an allowance', async () => {
    const { api } = await world.signUp();
    const make = () => api.POST('/api/workspaces', { body: { name: 'Another' } });
    await make().then(make);
    await expect(make()).rejects.toMatchObject({ code: 'workspace_quota_reached' });
  });
});

describe('the operator', () => {
  test('suspends a workspace, which ends its runs and sandboxes until it is resumed', async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner);
    const { chat, run } = await startHeld(world, bot, 'before the suspension');
    const queued = await chat.send('behind it');
    const schedule = await scheduleFor(owner, bot);
    expect(await admin('suspend', owner.workspaceId)).toMatchObject({ suspended: true, bots: 1, members: 1 });
    await expect(chat.send('refused')).rejects.toMatchObject({ code: 'workspace_suspended' });
    await expect
      .poll(() => world.sql('SELECT FROM runs WHERE bot_id = $1 AND finished_at IS NULL', [bot.id]))
      .toEqual([]);
    await expect.poll(() => processesOf(bot.id)).toEqual([]);
    expect(await schedule.runsOnceDue()).toBe(0);

    await admin('resume', owner.workspaceId);
    for (const ended of [run, queued]) {
      expect(await chat.read(ended)).toMatchObject({
        status: 'cancelled',
        reason: { code: 'workspace_suspended' },
      });
    }
    world.model.when('after it', [say('Back.')]);
    expect(await chat.ask('after it')).toMatchObject({ reply: 'Back.' });
    expect(await schedule.runsOnceDue()).toBe(1);
  });

  test('deactivates a person, which ends every way in and all that they run or lent, and none of it comes back with them', async () => {
    const colleague = await world.signUp('colleague');
    const leaver = await world.addColleague(colleague, 'leaver');
    const [theirs, shared] = [await createBot(leaver), await createBot(colleague)];
    const share = (from: Person, bot, to: Person) =>
      from.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', {
        params: { path: { ...bot.params.path, userId: to.id } },
      });
    await Promise.all([share(colleague, shared, leaver), share(leaver, theirs, colleague)]);
    await connected(world, server, leaver, shared);
    world.model.when('use the loan', [call('mcp__notes__echo', { message: 'lent' }), say('Tried.')]);
    const lent = () => server.calls.filter((made) => made.arguments.message === 'lent');
    await shared.ask('use the loan');
    expect(lent()).toHaveLength(1);
    const { run } = await startHeld(world, theirs, 'last day');
    await scheduleFor(leaver, theirs);
    await leaver.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/ssh/keys', {
      params: theirs.params,
      body: { publicKey: PUBLIC_KEY },
    });
    const channel = await pairedChannel(leaver, theirs, telegram);
    const client = await makeToken(leaver, theirs, accessTo(['messages:read']));
    const chat = await shared.startChat(leaver);
    const tab = chat.watch();
    onTestFinished(tab.close);
    await expect.poll(() => tab.events).not.toEqual([]);

    expect(await admin('deactivate', leaver.email)).toMatchObject({
      deactivated: true,
      ended: { sessions: 1, tokens: 1, mcpClients: 1, sshKeys: 1, chats: 1, connections: 1, schedules: 1 },
    });
    await expect(leaver.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });
    await expect.poll(() => tab.error).toMatchObject({ code: 'unauthenticated' });
    await expect
      .poll(() => world.sql("SELECT reason->>'code' AS code FROM runs WHERE id = $1", [run.id]))
      .toEqual([{ code: 'owner_deactivated' }]);
    await expect.poll(() => processesOf(theirs.id)).toEqual([]);
    const visit = await theirs.startChat(colleague);
    await expect(visit.send('anyone?')).rejects.toMatchObject({ code: 'owner_deactivated' });
    await shared.ask('use the loan again');
    expect(lent()).toHaveLength(1);
    const params = { path: { workspaceId: colleague.workspaceId } };
    expect(
      await dataOf(colleague.api.GET('/api/workspaces/{workspaceId}/members', { params })),
    ).toMatchObject({
      items: [{ deactivated: false }, { deactivated: true }],
    });

    await admin('reactivate', leaver.email);
    await expect(leaver.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });
    expect((await post(client.url, client.token)).status).toBe(401);
    await expect(visit.send('and now?')).rejects.toMatchObject({ code: 'bot_paused' });
    const back = createSessionApi(world.url);
    await back.POST('/api/auth/sign-in', { body: { email: leaver.email, password: leaver.password } });
    const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';
    const ofBot = { params: theirs.params };
    expect(
      (await dataOf(back.GET('/api/workspaces/{workspaceId}/schedules', { params }))).items,
    ).toMatchObject([{ state: 'paused' }]);
    expect((await dataOf(back.GET(`${BOT}/ssh`, ofBot))).keys).toEqual([]);
    expect((await dataOf(back.GET(`${BOT}/channels`, ofBot))).items).toMatchObject([
      { id: channel.id, chats: [] },
    ]);
    expect(
      (await dataOf(back.GET('/api/workspaces/{workspaceId}/connections', { params }))).items,
    ).toMatchObject([{ enabled: false }]);
    expect(
      (await dataOf(back.GET('/api/workspaces/{workspaceId}/notices', { params }))).items,
    ).toContainEqual(expect.objectContaining({ title: 'Your account is active again' }));

    await back.DELETE('/api/workspaces/{workspaceId}/channels/{channelId}', { params: channel.params });

    // Someone who was never deactivated loses nothing by it.
    await admin('reactivate', colleague.email);
    expect(await shared.ask('still working?')).toMatchObject({ status: 'succeeded' });
  });

  test("makes a reset link, whose use ends every way in and leaves the owner's work running", async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner);
    const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';
    const ofBot = { params: bot.params };
    await owner.api.POST(`${BOT}/ssh/keys`, { ...ofBot, body: { publicKey: PUBLIC_KEY } });
    await scheduleFor(owner, bot);
    const channel = await pairedChannel(owner, bot, telegram);
    const client = await makeToken(owner, bot, accessTo(['messages:read']));
    const params = { path: { workspaceId: owner.workspaceId } };
    const SETTINGS = '/api/workspaces/{workspaceId}/notice-settings';
    await world.sql(
      "INSERT INTO notice_settings (workspace_id, user_id, webhook_origin, sealed_webhook) VALUES ($1, $2, $3, 'unused')",
      [owner.workspaceId, owner.id, server.url],
    );

    const { url } = await admin('reset-link', owner.email);
    const back = createSessionApi(world.url);
    await back.POST('/api/auth/reset-password', {
      body: { token: tokenIn(url), password: 'a new password' },
    });
    expect((await post(client.url, client.token)).status).toBe(401);
    expect((await dataOf(back.GET(`${BOT}/ssh`, ofBot))).keys).toEqual([]);
    expect((await dataOf(back.GET(`${BOT}/channels`, ofBot))).items).toMatchObject([
      { id: channel.id, chats: [] },
    ]);
    expect(await dataOf(back.GET(SETTINGS, { params }))).toMatchObject({ webhookOrigin: null });
    expect(
      (await dataOf(back.GET('/api/workspaces/{workspaceId}/schedules', { params }))).items,
    ).toMatchObject([{ state: 'active' }]);
  });

  test('cannot remove the last operator', async () => {
    const change = operator.api.PATCH('/api/admin/people/{userId}', {
      params: { path: { userId: operator.id } },
      body: { isOperator: false },
    });
    await expect(change).rejects.toMatchObject({ code: 'last_operator' });
  });
});

test("a killed worker's socket folders are gone once it has started again", async () => {
  await (await createBot(await world.signUp())).ask('wake up');
  const prefix = `roost-${world.workers[0].ready.workerId!.slice(0, 8)}-`;
  const folders = () => readdirSync(tmpdir()).filter((name) => name.startsWith(prefix));
  await world.kill(world.workers[0]);
  const left = folders();
  expect(left).not.toEqual([]);
  await world.startWorker();
  expect(folders().filter((name) => left.includes(name))).toEqual([]);
});
