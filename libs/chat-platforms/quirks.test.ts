import { describe, expect, test } from 'vitest';
import { startChatEmulator } from '#test/chat-emulators';
import { DiscordEmulator } from '#test/discord-emulator';
import { SlackEmulator } from '#test/slack-emulator';
import { TelegramEmulator } from '#test/telegram-emulator';
import { commandOf, setupGuide } from './index.ts';
import { toEvent } from './telegram/events.ts';
import { openAccount } from './testing/account.ts';

const aMinuteAgo = () => new Date(Date.now() - 60_000);

test.each([
  ['/new', { name: 'new', argument: '' }],
  [' !Stop ', { name: 'stop', argument: '' }],
  ['/start  AB12-CD', { name: 'start', argument: 'AB12-CD' }],
  ['/etc/hosts is broken', undefined],
])('%j as a command', (text, command) => expect(commandOf(text)).toEqual(command));

describe('Telegram', () => {
  const open = () => openAccount(new TelegramEmulator().start());

  test('a webhook is reported by the check and by the listener', async () => {
    const { emulator, platform, start, state } = await open();
    emulator.webhookUrl = 'https://example.com/hook';
    await expect(platform.check()).rejects.toMatchObject({ code: 'chat_webhook_set' });
    start();
    await expect
      .poll(() => state.status)
      .toMatchObject({ state: 'blocked', error: { code: 'chat_webhook_set' } });
  });

  test("a command counts as a mention only when it carries this bot's name", async () => {
    const { emulator, listen, heard, events } = await open();
    await listen();
    emulator.write({ in: emulator.group, text: '/new@Roost_Test_Bot now' });
    emulator.write({ in: emulator.group, text: '/new@other_bot' });
    await heard('/new now', '/new@other_bot');
    expect(events()).toMatchObject([{ addressed: true }, { addressed: false }]);
  });

  test('a message with lists and tables is read as text', () => {
    const bot = { id: 1, is_bot: true, first_name: 'Roost', username: 'roost_bot' };
    const paragraph = (...text: unknown[]) => ({ type: 'paragraph', text });
    const blocks = [
      paragraph({ type: 'mention', text: '@Roost_bot' }, ' see ', {
        type: 'url',
        text: 'this',
        url: 'https://example.com',
      }),
      { type: 'list', items: [{ label: '1.', blocks: [paragraph({ type: 'bold', text: 'milk' })] }] },
      { type: 'table', cells: [[{ text: 'a' }, { text: 'b' }]] },
      { type: 'photo', photo: [] },
    ];
    const message = {
      message_id: 1,
      date: 1,
      chat: { id: -1, type: 'group' },
      from: { id: 2 },
      rich_message: { blocks },
    };
    expect(toEvent({ message } as any, bot)).toMatchObject({
      addressed: true,
      text: 'see this (https://example.com)\n\n1. milk\n\na | b\n\n[photo, not included]',
    });
  });

  test.each([
    ['of another bot', { bot: '1' }],
    ['older than the updates', { at: 0 }],
  ])('a cursor %s skips nothing', async (_, change) => {
    const { emulator, listen, heard } = await open();
    emulator.write({ text: 'hello' });
    await listen({
      cursor: JSON.stringify({
        version: 1,
        bot: String(emulator.bot.id),
        at: Date.now(),
        offset: 1e9,
        ...change,
      }),
    });
    await heard('hello');
  });
});

describe('Slack', () => {
  const open = () => openAccount(new SlackEmulator().start());

  test("the manifest's scopes pass the check, and a missing one is named", async () => {
    const { emulator, platform } = await open();
    emulator.scopes = JSON.parse(setupGuide('slack').steps[0]!.copy!).oauth_config.scopes.bot;
    await platform.check();
    emulator.scopes = emulator.scopes.filter((scope) => scope !== 'im:history');
    await expect(platform.check()).rejects.toMatchObject({
      code: 'chat_missing_scope',
      message: expect.stringContaining('im:history'),
    });
  });

  test('a refresh loses nothing, in old threads or new ones', async () => {
    const { emulator, listen, heard, status } = await open();
    const old = emulator.startThread();
    await listen({ chats: () => [old, { chat: 'C0LEFT' }] });
    emulator.requestRefresh();
    emulator.write({ in: old, text: 'one' });
    await heard('one');
    await emulator.outage();
    await status('retrying');
    emulator.write({ in: old, text: 'two' });
    emulator.write({ in: emulator.write({ in: emulator.group, text: 'three' }), text: 'four' });
    await emulator.recover();
    await heard('one', 'two', 'three', 'four');
  });

  test('catching up finds a pairing code in a new private chat, and a reply in a thread from last year', async () => {
    const { emulator, platform } = await open();
    emulator.write({ in: emulator.startThread(365), text: 'still there?' });
    emulator.write({ from: 'colleague', text: 'ABCDE-23456' });
    expect(await platform.catchUp([emulator.group], aMinuteAgo())).toMatchObject([
      { text: 'still there?' },
      { text: 'ABCDE-23456', private: true },
    ]);
  });

  test('in a channel with more history than is read, the newest messages are the ones found', async () => {
    const { emulator, platform } = await open();
    for (let count = 0; count < 1100; count++) emulator.startThread(1);
    emulator.write({ in: emulator.group, text: 'missed' });
    expect(await platform.catchUp([emulator.group], aMinuteAgo())).toMatchObject([{ text: 'missed' }]);
  });

  test('a thread that may not be read costs neither its channel nor the live messages', async () => {
    const { emulator, listen, heard } = await open();
    emulator.refusals.set('conversations.replies', 'missing_scope');
    emulator.write({ in: emulator.write({ in: emulator.group, text: 'one' }), text: 'unread' });
    await listen();
    emulator.write({ text: 'two' });
    await heard('one', 'two');
  });

  test('a token that is revoked while catching up does not count the gap as read', async () => {
    const { emulator, platform } = await open();
    emulator.refusals.set('conversations.history', 'token_revoked');
    await expect(platform.catchUp([emulator.group], aMinuteAgo())).rejects.toMatchObject({
      code: 'chat_bad_token',
    });
  });

  test('a file in a channel that is shared with another organisation is looked up', async () => {
    const { emulator, platform, listen, heard, events } = await open();
    emulator.eventsHideFiles = true;
    await listen();
    emulator.write({ text: 'ready' });
    await heard('ready');
    const file = { name: 'a.txt', mimeType: 'text/plain', data: Buffer.from('a') };
    emulator.write({ text: 'read this', file });
    await heard('ready', 'read this');
    expect(await platform.download(events()[1].files[0], 10)).toEqual(file.data);
  });

  test('a workspace that is being moved is waited for', async () => {
    const { emulator, platform, chunk } = await open();
    emulator.refusals.set('chat.postMessage', 'team_added_to_org');
    await expect(platform.send(chunk('hi'), emulator.group)).rejects.toMatchObject({ outcome: 'not_sent' });
  });

  test('the token is not sent to a file store other than its own', async () => {
    const { platform } = await open();
    const { emulator: elsewhere } = await open();
    const file = {
      kind: 'file' as const,
      name: 'a',
      mimeType: 'text/plain',
      ref: `${elsewhere.apiBase}/files-pri/F0`,
    };
    await expect(platform.download(file, 10)).rejects.toMatchObject({ code: 'chat_file_external' });
  });
});

describe('Discord', () => {
  const open = () => openAccount(new DiscordEmulator().start());

  test('a missing intent is reported by the check and by the listener', async () => {
    const { emulator, platform, start, state } = await open();
    emulator.messageContentIntent = false;
    await expect(platform.check()).rejects.toMatchObject({ code: 'chat_missing_intent' });
    start();
    await expect
      .poll(() => state.status)
      .toMatchObject({ state: 'blocked', error: { code: 'chat_missing_intent' } });
    expect(emulator.gateway.counts.identifies).toBe(0);
  });

  test("a mention of the bot's own role addresses it, and one of another role does not", async () => {
    const { emulator, listen, heard, events } = await open();
    await listen();
    emulator.write({ in: emulator.group, text: `<@&${emulator.botRole}> hello` });
    emulator.write({ in: emulator.group, text: '<@&42> hello' });
    await heard('hello', '<@&42> hello');
    expect(events()).toMatchObject([{ addressed: true }, { addressed: false }]);
  });

  test('catching up finds a reply in a thread that has been archived again', async () => {
    const { emulator, platform } = await open();
    const thread = emulator.startThread();
    emulator.write({ text: 'missed', in: thread });
    emulator.archivedThreads.add(thread.thread);
    expect(await platform.catchUp([emulator.group], aMinuteAgo())).toMatchObject([
      { text: 'missed', ...thread },
    ]);
  });

  test('a session is resumed while it lasts, and history fills the gap after that', async () => {
    const { emulator, listen, stop, heard, state } = await open();
    await listen();
    emulator.gateway.requestReconnect();
    emulator.write({ text: 'one' });
    await heard('one');
    await expect.poll(() => emulator.gateway.counts.resumes).toBe(1);
    await stop();
    // No history is read for this chat, so only a replay can bring it.
    emulator.write({ from: 'colleague', text: 'two' });
    await listen();
    await heard('one', 'two');
    expect(emulator.gateway.counts).toMatchObject({ identifies: 1, resumes: 2 });

    await stop();
    emulator.gateway.expireSessions();
    emulator.gateway.heartbeatIntervalMs = 200;
    emulator.write({ text: 'three' });
    await listen();
    await heard('one', 'two', 'three');
    await expect.poll(() => emulator.gateway.counts.heartbeats).toBeGreaterThan(1);
    expect(state.cursor).toContain('sessionId');
  });

  test('a press can be answered before it is acknowledged', async () => {
    const { emulator, platform, listen, chunk } = await open();
    await listen({
      onEvent: (event) => (event.type === 'button' ? platform.answerPress(event, 'Not yours') : undefined),
    });
    await platform.send(chunk('Sure?'), {
      ...emulator.privateChat(),
      buttons: [{ label: 'Yes', value: 'y' }],
    });
    emulator.press(emulator.delivered()[0]!, 'Yes');
    await expect.poll(() => emulator.pressAnswers).toEqual(['Not yours']);
  });
});

test.each(['slack', 'discord'] as const)(
  'catching up on %s reads page after page, and nothing older',
  async (name) => {
    const { emulator, platform } = await openAccount(startChatEmulator(name));
    emulator.write({ text: 'old' });
    const since = new Date(Date.now() + 2);
    await expect.poll(() => Date.now()).toBeGreaterThan(since.getTime());
    const texts = Array.from({ length: 250 }, (_, index) => String(index));
    for (const text of texts) emulator.write({ text });
    expect((await platform.catchUp([emulator.privateChat()], since)).map((message) => message.text)).toEqual(
      texts,
    );
  },
);

test.each(['slack', 'discord'] as const)(
  'catching up on %s finds a thread that it did not know',
  async (name) => {
    const { emulator, platform } = await openAccount(startChatEmulator(name));
    const thread = emulator.startThread();
    emulator.write({ text: 'old', in: thread });
    const since = new Date(Date.now() + 2);
    await expect.poll(() => Date.now()).toBeGreaterThan(since.getTime());
    emulator.write({ text: 'missed', in: thread, mention: true });
    expect(await platform.catchUp([emulator.group], since)).toMatchObject([{ text: 'missed', ...thread }]);
  },
);

test.each(['slack', 'discord'] as const)("catching up on %s finds a group's first mention", async (name) => {
  const { emulator, platform } = await openAccount(startChatEmulator(name));
  emulator.write({ text: 'hello', in: emulator.group, mention: true });
  emulator.write({ text: 'again', in: emulator.startThread(), mention: true });
  expect(await platform.catchUp([], aMinuteAgo())).toMatchObject([
    { text: 'hello', addressed: true },
    { text: 'again', addressed: true },
  ]);
});
