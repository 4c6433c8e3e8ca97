import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataOf, fileBody } from '#api-client';
import { replyOf } from '#contracts/transcript';
import type { Person } from '#test/accounts';
import { call, fail, hold, say } from '#test/scripted-model';
import { createBot, openChat, startWorld, type TestBot, type TestChat, type World } from '#test/world';

let world: World;
let owner: Person;
let bot: TestBot;

beforeAll(async () => {
  world = await startWorld();
  owner = await world.signUp();
  bot = await createBot(owner);
});
afterAll(() => world.close());

const lastRequest = (marker) => world.model.requestsFor(marker).at(-1)!;
const historyAt = (marker) => JSON.stringify(lastRequest(marker).body.messages);

function upload(chat: TestChat, name: string, content: Uint8Array | string) {
  return dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/attachments', {
      params: { ...chat.params, query: { name } },
      ...fileBody(new Blob([content])),
    }),
  );
}

describe('a reply', () => {
  test('streams, and a tab opened midway sees the same text', async () => {
    const paused = hold('The first half, ', 'and the second.');
    world.model.when('tell a story', [paused]);
    const chat = await bot.startChat();
    const early = chat.watch();
    const run = await chat.send('tell a story');
    await expect.poll(() => early.runs.map(replyOf)).toEqual(['The first half,']);

    const reloaded = chat.watch();
    await expect.poll(() => reloaded.runs.map(replyOf)).toEqual(['The first half,']);
    paused.release();
    const stored = await chat.finished(run);
    expect(stored).toMatchObject({ status: 'succeeded', reply: 'The first half, and the second.' });
    for (const tab of [early, reloaded]) {
      await expect.poll(() => tab.runs).toMatchObject([{ status: 'succeeded', parts: stored.parts }]);
      tab.close();
    }
  });

  test("shows Hermes's own tool calls as rows", async () => {
    world.model.when('do the sum', [call('terminal', { command: 'echo $((6 * 7))' }), say('Done.')]);
    const run = await bot.ask('do the sum');
    expect(run.parts).toMatchObject([
      { type: 'tool', name: 'terminal', state: 'succeeded', output: expect.stringContaining('42') },
      { type: 'text', text: 'Done.' },
    ]);
  });

  test('is never a model error', async () => {
    world.model.when('break the model', [fail(400, { message: 'The provider dislikes this' })]);
    const chat = await bot.startChat();
    const run = await chat.ask('break the model');
    expect(run).toMatchObject({ status: 'failed', parts: [] });
    expect(run.reason?.message).toContain('The provider dislikes this');
    world.model.when('and now', [say('Better.')]);
    expect(await chat.ask('and now')).toMatchObject({ status: 'succeeded', reply: 'Better.' });
  });

  test('can be stopped, and queued messages then run in order unless withdrawn', async () => {
    const paused = hold('Working', '');
    world.model
      .when('take long', [paused])
      .when('second in line', [say('Two.')])
      .when('fourth in line', [say('Four.')]);
    const chat = await bot.startChat();
    const first = await chat.send('take long');
    await paused.reached;
    const [second, third, fourth] = [
      await chat.send('second in line'),
      await chat.send('withdrawn words'),
      await chat.send('fourth in line'),
    ];
    await chat.stop(third);
    expect(await chat.finished(third)).toMatchObject({ status: 'cancelled' });
    expect(await chat.read(second)).toMatchObject({ status: 'queued' });

    await chat.stop(first);
    await chat.finished(fourth);
    expect((await chat.runs()).map((run) => run.status)).toEqual([
      'cancelled',
      'succeeded',
      'cancelled',
      'succeeded',
    ]);
    expect(historyAt('fourth in line')).toContain('Two.');
    expect(historyAt('fourth in line')).not.toContain('withdrawn words');
  });
});

describe('a message', () => {
  test('sent twice with one key gives one run', async () => {
    const chat = await bot.startChat();
    const runs = await Promise.all([1, 2, 3].map(() => chat.send('only once', { idempotencyKey: 'key' })));
    expect(new Set(runs.map((run) => run.id)).size).toBe(1);
    await chat.finished(runs[0]);
    expect(world.model.requestsFor('only once')).toHaveLength(1);
    await expect(chat.send('another', { idempotencyKey: 'key' })).rejects.toMatchObject({
      code: 'idempotency_key_reused',
    });
  });

  test('that is too large is refused with the limit', async () => {
    const chat = await bot.startChat();
    await expect(chat.send('x'.repeat(100_001))).rejects.toThrow('at most 100000 characters');
    await expect(chat.send('x'.repeat(3_000_000))).rejects.toThrow('at most 2 MB');
    await expect(upload(chat, 'big.bin', new Uint8Array(21 * 2 ** 20))).rejects.toThrow('at most 20 MB');
    await expect(chat.send('a\0b')).rejects.toThrow('NUL');
    expect(await chat.runs()).toEqual([]);
  });

  test('that starts with a slash is not a Hermes command', async () => {
    const chat = await bot.startChat();
    await chat.ask('keep the word heron');
    await chat.ask('/reset');
    expect(historyAt('/reset')).toContain('heron');
  });

  test('carries files and images in, and the reply carries a file out', async () => {
    const chat = await bot.startChat();
    const pixel = Buffer.from(
      'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
      'base64',
    );
    const files = [
      await upload(chat, '../../notes.txt', 'quiet words'),
      await upload(chat, 'dot.png', pixel),
    ];
    world.model.when('shout my notes', [
      call('terminal', ({ user }) => ({
        command: `tr a-z A-Z < ${/Attached: (\S+notes\.txt)/.exec(user)?.[1]} > loud.html`,
      })),
      call('mcp__roost__send_file', { path: 'loud.html' }),
      call('terminal', { command: 'ln -s /etc/passwd link' }),
      call('mcp__roost__send_file', { path: 'link' }),
      say('Here.'),
    ]);
    const run = await chat.ask('shout my notes', { attachmentIds: files.map((file) => file.id) });
    expect(run.attachments.map((file) => file.name)).toEqual(['notes.txt', 'dot.png']);
    expect(historyAt('shout my notes')).toContain(`data:image/png;base64,${pixel.toString('base64')}`);
    expect(run.tools.map((tool) => tool.state)).toEqual(['succeeded', 'succeeded', 'succeeded', 'failed']);

    const sent = run.parts.filter((part) => part.type === 'file');
    expect(sent).toHaveLength(1);
    const { data, response } = await owner.api.GET(
      '/api/workspaces/{workspaceId}/attachments/{attachmentId}',
      {
        params: { path: { workspaceId: owner.workspaceId, attachmentId: sent[0].attachment.id } },
        parseAs: 'text',
      },
    );
    expect(data).toBe('QUIET WORDS');
    expect(response.headers.get('content-type')).toBe('application/octet-stream');
  });
});

describe('a bot', () => {
  test('sleeps, wakes with its history, and takes a new persona in an open conversation', async () => {
    const own = await createBot(owner, { persona: 'Speak like a lighthouse keeper.' });
    const chat = await own.startChat();
    await chat.ask('my boat is the Puffin');
    expect(await own.show()).toMatchObject({ awake: true });
    await own.sleep();
    expect(await own.show()).toMatchObject({ awake: false });

    await chat.ask('name my boat');
    expect(historyAt('name my boat')).toContain('Puffin');
    expect(lastRequest('name my boat').user).not.toContain('Puffin');
    expect(lastRequest('name my boat').system).toContain('lighthouse keeper');

    await owner.api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}', {
      params: own.params,
      body: { persona: 'Speak like a ferryman.' },
    });
    await chat.ask('who are you now');
    expect(lastRequest('who are you now').system).toContain('ferryman');
  });

  test('is deleted with its data, even during a run', async () => {
    const own = await createBot(owner);
    const paused = hold();
    world.model.when('last words', [paused]);
    await (await own.startChat()).send('last words');
    await paused.reached;
    const home = join(world.workerFolder(0), 'homes', own.id);
    expect(existsSync(home)).toBe(true);

    await owner.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params: own.params });
    expect(existsSync(home)).toBe(false);
    expect(
      await world.sql('SELECT id FROM runs WHERE bot_id = $1 UNION SELECT id FROM bots WHERE id = $1', [
        own.id,
      ]),
    ).toEqual([]);
  });

  test('once shared, talks to a colleague, who sees only their own conversations until it is unshared', async () => {
    const colleague = await world.addColleague(owner);
    const ownersChat = await bot.startChat();
    const params = { path: { ...bot.params.path, userId: colleague.id } };
    await owner.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', { params });
    const chat = await bot.startChat(colleague);
    expect(await chat.ask('hello from a colleague')).toMatchObject({
      status: 'succeeded',
      authorName: 'colleague',
    });
    expect(await openChat(owner, chat.id).runs()).toHaveLength(1);
    await expect(openChat(colleague, ownersChat.id).runs()).rejects.toMatchObject({ code: 'not_found' });
    await expect(
      colleague.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params }),
    ).rejects.toMatchObject({ code: 'owner_only' });

    const tab = chat.watch();
    await expect.poll(() => tab.runs).toHaveLength(1);
    await owner.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', { params });
    await expect.poll(() => tab.error).toMatchObject({ code: 'not_found' });
  });

  test('finds its conversations by title and by the words in them', async () => {
    const own = await createBot(owner);
    world.model.when('Plan the trip', [say('Try the Café Zürich near 東京駅.')]);
    await own.ask('Plan the trip');
    const other = await own.startChat();
    await owner.api.PATCH('/api/workspaces/{workspaceId}/conversations/{conversationId}', {
      params: other.params,
      body: { title: 'Tax return' },
    });
    const titles = async (search) => {
      const params = { ...own.params, query: { search } };
      const page = await dataOf(
        owner.api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', { params }),
      );
      return page.items.map((conversation) => conversation.title);
    };
    expect(await titles('')).toEqual(['Tax return', 'Plan the trip']);
    for (const search of ['zuri CAFE', '東京', 'trip'])
      expect(await titles(search)).toEqual(['Plan the trip']);
    expect(await titles('tax')).toEqual(['Tax return']);
    for (const search of ['tax trip', "%' OR 1=1"]) expect(await titles(search)).toEqual([]);
  });
});
