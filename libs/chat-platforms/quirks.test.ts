import { describe, expect, test } from 'vitest';
import { startChatEmulator } from '#test/chat-emulators';
import { DiscordEmulator } from '#test/discord-emulator';
import { SlackEmulator } from '#test/slack-emulator';
import { TelegramEmulator } from '#test/telegram-emulator';
import { commandOf, setupGuide } from './index.ts';
import { openAccount } from './testing/account.ts';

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
