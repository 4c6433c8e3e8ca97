import { expect, test } from 'vitest';
import { dataOf } from '#api-client';
import { addChannel } from '#test/channels';
import { createBot } from '#test/world';
import { exchange, on, runsOf } from './stage.ts';

const CHANNEL = '/api/workspaces/{workspaceId}/channels/{channelId}';

/** Messages are taken in order, so all that was written before this has been dealt with. */
async function caughtUp() {
  const { chat, channel } = on('telegram');
  const before = channel.saying('Write to the bot', chat.privateChat()).length;
  chat.write({ text: '/help' });
  await expect.poll(() => channel.saying('Write to the bot', chat.privateChat())).toHaveLength(before + 1);
  await channel.drained();
}

export function pairingStories() {
  test('a stranger costs nothing and learns nothing', async () => {
    const { chat, world } = on('telegram');
    const stored = async () =>
      (await world.sql('SELECT 1 FROM chat_events UNION ALL SELECT 1 FROM attachments')).length;
    const before = await stored();
    const file = { name: 'a.txt', mimeType: 'text/plain', data: Buffer.from('bait') };
    chat.write({ from: 'stranger', text: 'Let me in', file });
    chat.write({ from: 'stranger', text: '/start' });
    chat.write({ from: 'stranger', text: 'Let me in', in: chat.group, mention: true });
    await caughtUp();
    expect(await stored()).toBe(before + 1);
    expect([...chat.delivered(chat.privateChat('stranger')), ...chat.delivered(chat.group)]).toEqual([]);
  });

  test('a code works once, in time, and not for someone who has been guessing', async () => {
    const { chat, channel, world } = on('telegram');
    const guessed = await channel.newCode('guest');
    for (let guess = 2; guess < 7; guess++) chat.write({ from: 'stranger', text: `AAAAA-AAAA${guess}` });
    chat.write({ from: 'stranger', text: guessed.code });
    await caughtUp();

    const expired = await channel.newCode('guest');
    await world.sql(`UPDATE chat_pairing_codes SET expires_at = now() - interval '1 second'`);
    chat.write({ from: 'stranger', text: expired.code });
    await caughtUp();

    const used = await channel.newCode('guest');
    const welcomes = channel.saying('You are paired').length;
    chat.write({ from: 'colleague', text: `/start ${used.code.toLowerCase()}` });
    chat.write({ from: 'stranger', text: used.code });
    await caughtUp();
    expect(channel.saying('You are paired')).toHaveLength(welcomes + 1);
    expect((await channel.show()).chats.map(({ role }) => role)).toEqual(['owner', 'guest']);
    expect(used.warning).toContain('memory');
  });

  test('a group is answered once it is approved, when a paired person mentions the bot', async () => {
    const { chat, channel, owner } = on('slack');
    const [early, unmentioned, strange, asked] = [exchange(), exchange(), exchange(), exchange()];
    chat.write({ text: early.text, in: chat.group, mention: true });
    await channel.says('It stays silent there', chat.privateChat());
    const group = (await channel.show()).chats.find(({ role }) => role === 'group')!;
    const params = { path: { workspaceId: owner.workspaceId, chatId: group.id } };
    await owner.api.POST('/api/workspaces/{workspaceId}/chats/{chatId}/approve', { params });

    chat.write({ text: unmentioned.text, in: chat.group });
    chat.write({ text: strange.text, in: chat.group, mention: true, from: 'stranger' });
    const thread = chat.write({ text: asked.text, in: chat.group, mention: true, from: 'colleague' });
    await channel.says(asked.answer, thread);
    expect(chat.delivered(chat.group)).toHaveLength(1);
    for (const { text } of [early, unmentioned, strange]) expect(await runsOf(text)).toEqual([]);
    expect(await runsOf(asked.text)).toMatchObject([
      { author_id: null, author_name: 'colleague (guest) in a group' },
    ]);
  });

  test('someone who is unpaired is a stranger again', async () => {
    const { chat, channel, owner } = on('telegram');
    const guest = (await channel.show()).chats.find(({ role }) => role === 'guest')!;
    await owner.api.DELETE('/api/workspaces/{workspaceId}/chats/{chatId}', {
      params: { path: { workspaceId: owner.workspaceId, chatId: guest.id } },
    });
    chat.write({ from: 'colleague', text: 'Still there?' });
    await caughtUp();
    expect(await runsOf('Still there?')).toEqual([]);
  });

  test('a token is checked, used by one bot only, and never shown or stored plainly', async () => {
    const { chat, channel, owner, world } = on('telegram');
    const other = await world.signUp('stranger');
    const bot = await createBot(other);
    await expect(addChannel(other, bot, chat)).rejects.toMatchObject({ code: 'channel_in_use' });
    const wrong = { name: chat.name, credentials: { botToken: '1:wrong' } };
    await expect(addChannel(other, bot, wrong)).rejects.toMatchObject({ code: 'chat_bad_token' });

    const check = () => dataOf(owner.api.POST(`${CHANNEL}/test`, { params: channel.params }));
    chat.revoked = true;
    expect(await check()).toMatchObject({ ok: false, problem: { code: 'chat_bad_token' } });
    chat.revoked = false;
    const credentials = { botToken: ` "${chat.credentials.botToken}"\n` };
    await owner.api.PATCH(CHANNEL, { params: channel.params, body: { credentials } });
    await caughtUp();
    expect(await check()).toEqual({ ok: true, problem: null });
    const seen = JSON.stringify([
      await channel.show(),
      await world.sql('SELECT * FROM chat_accounts'),
      world.log(),
    ]);
    expect(seen).not.toContain(chat.credentials.botToken);
  });
}
