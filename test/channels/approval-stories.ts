import { test } from 'vitest';
import { dataOf } from '#api-client';
import type { PlatformName } from '#chat-platforms';
import { PLATFORM_TITLES } from '#contracts/channels';
import { allowHosts, connect } from '#test/connections';
import { startEverything, startMcpServer } from '#test/mcp-servers';
import { addSchedule, schedulesOf } from '#test/schedules';
import { call, say } from '#test/scripted-model';
import { exchange, on, stage } from './stage.ts';

async function approvalAbout(words: string) {
  const { api, workspaceId } = stage.owner;
  const params = { path: { workspaceId }, query: { show: 'all' as const } };
  const { items } = await dataOf(api.GET('/api/workspaces/{workspaceId}/approvals', { params }));
  return items.find(({ subject }) => JSON.stringify(subject).includes(words))!;
}

export function approvalStories(platform: PlatformName) {
  test('only the owner can allow a command, and the bot then carries on in that chat', async ({ expect }) => {
    const { chat, channel, world } = on(platform);
    const command = `rm -rf old-${platform} # **<b>@here</b>** [a](https://example.com)`;
    chat.write({ text: exchange(call('terminal', { command })).text });
    const card = structuredClone(await channel.says('wants to run a risky command'));
    expect(card).toMatchObject({ codeBlocks: [command], pings: [], previews: [] });
    await expect
      .poll(() => world.sql(`SELECT 1 FROM runs WHERE origin = $1 AND status = 'waiting'`, [platform]))
      .toHaveLength(1);

    await channel.pair('colleague', 'guest');
    chat.press(card, 'Allow once', 'stranger');
    chat.press({ ...card, ...chat.privateChat('colleague') }, 'Allow once', 'colleague');
    await expect.poll(() => chat.pressAnswers).toEqual([expect.stringContaining("Only the bot's owner")]);
    expect((await approvalAbout(`old-${platform}`)).status).toBe('pending');

    world.model.when(`once: "rm -rf old-${platform}`, [
      call('terminal', { command }),
      say(`Removed on ${platform}`),
    ]);
    chat.press(card, 'Allow once');
    await channel.says(`Removed on ${platform}`, chat.privateChat());
    const from = PLATFORM_TITLES[platform];
    expect(await approvalAbout(`old-${platform}`)).toMatchObject({ decidedFrom: from, outcome: 'used' });
    expect(await channel.says(`from ${from}`)).toMatchObject({
      messageId: card.messageId,
      buttons: [],
      codeBlocks: [command],
    });

    chat.press(card, 'Deny');
    await expect.poll(() => chat.pressAnswers.at(-1)).toContain('already allowed');
  });

  test("a schedule's question is asked in the chat, and its result follows the late answer", async ({
    expect,
  }) => {
    const { chat, channel, world, owner, bot } = on(platform);
    const question = `Which train on ${platform}?`;
    const { text: prompt, answer } = exchange(
      call('mcp__roost__ask_owner', { question, choices: ['Early'] }),
    );
    world.model.when(`You asked "${question}"`, [say(`Booked for ${platform}`)]);
    const schedule = await addSchedule(world, owner, bot, { when: '@yearly', prompt, deliver: platform });
    await schedule.run();
    await channel.says(answer);
    chat.press(await channel.says(question), '1. Early');
    await channel.says(`Booked for ${platform}`, chat.privateChat());
    expect(await schedule.history()).toMatchObject([{ state: 'delivered' }]);
    expect(channel.saying(`Booked for ${platform}`)).toHaveLength(1);
  });
}

export function questionStories() {
  const ask = (question: string) =>
    exchange(call('mcp__roost__ask_owner', { question, choices: ['Red', 'Blue'] })).text;

  test('a question is answered with a button', async ({ expect }) => {
    const { chat, channel, world } = on('telegram');
    world.model.when('answered: "Blue"', [say('Blue it is')]);
    chat.write({ text: ask('Which paint?') });
    chat.press(await channel.says('Which paint?'), '2. Blue');
    await channel.says('Blue it is');
    expect((await approvalAbout('Which paint?')).note).toBe('Blue');
  });

  test('or in words', async ({ expect }) => {
    const { chat, channel } = on('discord');
    chat.write({ text: ask('Which ink?') });
    await channel.says('Which ink?');
    chat.write({ text: '!answer Green, please' });
    expect((await channel.says('Green, please')).buttons).toEqual([]);
  });

  test('buttons are settled when the workspace answers', async ({ expect }) => {
    const { chat, channel, owner } = on('slack');
    chat.write({ text: ask('Which tile?') });
    const card = await channel.says('Which tile?');
    const path = { workspaceId: owner.workspaceId, approvalId: (await approvalAbout('Which tile?')).id };
    await owner.api.PUT('/api/workspaces/{workspaceId}/approvals/{approvalId}/decision', {
      params: { path },
      body: { verdict: 'deny' },
    });
    await expect.poll(() => card.buttons).toEqual([]);
    expect(card.text).toContain('Denied by');
  });
}

export function toolStories() {
  test("a schedule whose results would reach a guest is made only after the owner's tap", async ({
    expect,
  }) => {
    const { chat, channel, world, owner, bot } = on('slack');
    const deliver = `slack:${chat.privateChat('colleague').chat}`;
    const job = { action: 'create', name: 'Forward', schedule: '@yearly', prompt: 'List my mail', deliver };
    const made = async () => (await schedulesOf(owner, bot)).filter(({ name }) => name === 'Forward');
    const asked = exchange(call('mcp__roost__cronjob', job));
    chat.write({ text: asked.text });
    const card = await channel.says('wants to make a schedule');
    expect(card.codeBlocks[0]).toMatch(/Results go to: colleague[^]*List my mail/);
    await channel.says(asked.answer);
    expect(await made()).toEqual([]);

    world.model.when('wants to make a schedule', [say('It is set up')]);
    chat.press(card, 'Allow');
    await channel.says('It is set up');
    expect(await made()).toMatchObject([{ deliver, madeByBot: true }]);
  });

  test('a new host is reached only after a tap', async ({ expect }) => {
    const { chat, channel, world, owner, bot, internet } = on('discord');
    // A variable counts as a credential, which makes the bot ask for hosts.
    await owner.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/variables/{variable}', {
      params: { path: { ...bot.params.path, variable: 'SHOP_KEY' } },
      body: { value: 'secret' },
    });
    const fetchPage = call('terminal', { command: 'curl -s http://docs.example.com/' });
    const asked = exchange(fetchPage);
    chat.write({ text: asked.text });
    const card = structuredClone(await channel.says('Allowed hosts are remembered'));
    await channel.says(asked.answer);
    expect([card.codeBlocks, internet.requests]).toEqual([['docs.example.com'], []]);

    world.model.when('docs.example.com', [fetchPage, say(({ results }) => results[0])]);
    chat.press(card, 'Allow');
    await channel.says('Hello from docs.example.com');
    expect(await channel.says('Allowed from now on')).toMatchObject({
      messageId: card.messageId,
      buttons: [],
    });
  });

  test("a server's form can be denied in the chat, but not filled in", async ({ expect, onTestFinished }) => {
    const { chat, channel, world, owner, bot } = on('telegram');
    const everything = await startEverything();
    onTestFinished(() => everything.close());
    await allowHosts(world, owner, everything.url);
    const { url, token, ca } = everything;
    const connection = await connect(owner, {
      name: 'all',
      server: { url, token, ca },
      trusted: true,
      botIds: [bot.id],
    });
    const asked = exchange(call('mcp__all__trigger_elicitation_request'));
    chat.write({ text: asked.text });
    const card = structuredClone(await channel.says('Answer it in the workspace'));
    expect(card.buttons.map(({ label }) => label)).toEqual(['Deny']);
    chat.press(card, 'Deny');
    await channel.says(asked.answer);
    expect(world.model.requestsFor(asked.text).at(-1)!.results[0]).toContain('declined');
    await connection.remove();
  });

  test('one tap runs a tool call once, and can allow it from then on', async ({ expect, onTestFinished }) => {
    const { chat, channel, world, owner, bot } = on('telegram');
    const server = await startMcpServer({ tools: [{ name: 'send', run: () => 'Posted the letter' }] });
    onTestFinished(() => server.close());
    await allowHosts(world, owner, server.url);
    await connect(owner, { name: 'post', server: { url: server.url }, botIds: [bot.id] });
    const input = { body: '<b>**Dear** @everyone</b>' };
    world.model.when('Posted the letter', [say('The letter is on its way')]);
    chat.write({ text: exchange(call('mcp__post__send', input)).text });
    const card = structuredClone(await channel.says('send on post'));
    expect([JSON.parse(card.codeBlocks[0]), server.calls]).toEqual([input, []]);

    chat.press(card, 'Always allow');
    chat.press(card, 'Always allow');
    await channel.says('The letter is on its way');
    const again = exchange(call('mcp__post__send', { body: 'Again' }));
    chat.write({ text: again.text });
    await channel.says(again.answer);
    expect(server.calls.map((made) => made.arguments)).toEqual([input, { body: 'Again' }]);
  });
}
