import { test } from 'vitest';
import type { PlatformName } from '#chat-platforms';
import { call, fail, hold, say } from '#test/scripted-model';
import { openChat } from '#test/world';
import { exchange, on, runsOf } from './stage.ts';

export function conversationStories(platform: PlatformName) {
  test('a reply streams into one message, and the conversation is in the workspace', async ({ expect }) => {
    const { chat, channel, owner } = on(platform);
    const held = hold('The **first** half', ` and the rest on ${platform}, @everyone.`);
    const { text } = exchange(held);
    chat.write({ text });
    await expect.poll(() => chat.delivered().at(-1)?.text).toBe('The first half …');
    const draft = chat.delivered().at(-1)!;
    held.release();

    const reply = await channel.says('The first half and the rest');
    expect(reply).toMatchObject({ messageId: draft.messageId, pings: [] });
    expect(chat.typing.length > 0).toBe(platform !== 'slack');
    const [run] = await runsOf(text);
    expect(await openChat(owner, run.conversation_id).runs()).toMatchObject([
      { origin: platform, text, status: 'succeeded' },
    ]);
  });

  test('files go both ways, through a 429', async ({ expect }) => {
    const { chat, channel } = on(platform);
    const name = `${platform}.txt`;
    const data = Buffer.from(`Notes for ${platform}`);
    const { text, answer } = exchange(
      call('mcp__roost__send_file', ({ user }) => ({ path: /\[Attached: (.+)\]/.exec(user)![1] })),
    );
    chat.failNextSend('rate_limit');
    chat.write({ text, file: { name, mimeType: 'text/plain', data } });

    await expect.poll(() => chat.delivered().at(-1)?.file?.data).toEqual(data);
    expect(chat.delivered().at(-2)?.text).toBe(answer);
    expect(channel.saying(answer)).toHaveLength(1);
  });

  test('an outage delays a reply and a message, and loses neither', async ({ expect }) => {
    const { chat, channel, world } = on(platform);
    const held = hold('', `Written during the ${platform} outage`);
    const [before, during] = [exchange(held), exchange()];
    chat.write({ text: before.text });
    await expect.poll(() => world.model.requestsFor(before.text)).toHaveLength(1);
    await chat.outage();
    held.release();
    chat.write({ text: during.text });
    await expect
      .poll(async () => (await channel.outbox())[0])
      .toMatchObject({ state: 'queued', problem: { code: 'chat_unreachable' } });

    await chat.recover();
    await channel.says(during.answer);
    expect(
      chat
        .delivered()
        .slice(-2)
        .map(({ text }) => text),
    ).toEqual([`Written during the ${platform} outage`, during.answer]);
  });

  test('an unconfirmed message is shown as unknown, and only its owner sends it again', async ({
    expect,
  }) => {
    const { chat, channel, owner } = on(platform);
    await channel.drained();
    chat.failNextSend('server_error');
    chat.write({ text: '!stop' });
    await expect.poll(() => channel.outbox('undelivered')).toMatchObject([{ state: 'unknown' }]);
    chat.write({ text: '!help' });
    await expect.poll(() => chat.delivered().at(-1)?.text).toMatch(/^Roost: Write to the bot/);
    expect(channel.saying('Nothing is running')).toEqual([]);

    const [{ id }] = await channel.outbox('undelivered');
    const path = { workspaceId: owner.workspaceId, outboxMessageId: id };
    await owner.api.POST('/api/workspaces/{workspaceId}/outbox/{outboxMessageId}/resend', {
      params: { path },
    });
    await channel.says('Nothing is running');
  });
}

/** These do not differ between platforms, so each is told on one. */
export function commandStories() {
  test('!stop stops the run, and !new starts a new conversation', async ({ expect }) => {
    const { chat, channel, world } = on('slack');
    const [stopped, next] = [exchange(hold()), exchange()];
    chat.write({ text: stopped.text });
    await expect.poll(() => world.model.requestsFor(stopped.text)).toHaveLength(1);
    chat.write({ text: '!stop' });
    expect((await channel.says('This run was stopped')).text).toContain('Roost:');

    chat.write({ text: `!new ${next.text}` });
    await channel.says(next.answer);
    expect((await runsOf(next.text))[0]).toMatchObject({ seq: 1, text: next.text });
  });

  test('a long reply is cut to fit, and a very long one becomes a file', async ({ expect }) => {
    const { chat, channel } = on('discord');
    chat.write({ text: exchange(say(`${'Long line.\n\n'.repeat(400)}The end.`)).text });
    await channel.says('The end.');
    expect(channel.saying('Long line.').flatMap(({ text }) => text.match(/Long line/g))).toHaveLength(400);

    const endless = '*['.repeat(10_000);
    chat.write({ text: exchange(say(endless)).text });
    await expect.poll(() => chat.delivered().at(-1)?.file?.data.toString()).toBe(endless);
  });

  test("a failure is Roost's to tell, and what is typed in the workspace stays there", async ({ expect }) => {
    const { chat, channel, owner } = on('telegram');
    const [failing, typed] = [exchange(fail(400, { times: Infinity })), exchange()];
    chat.write({ text: failing.text });
    expect((await channel.says('⚠️')).text).toMatch(/^⚠️ Roost: /);

    const [run] = await runsOf(failing.text);
    expect((await openChat(owner, run.conversation_id).ask(typed.text)).reply).toBe(typed.answer);
    expect(JSON.stringify([await channel.outbox(), chat.delivered()])).not.toContain(typed.answer);
  });
}
