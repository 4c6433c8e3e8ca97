import { NestFactory } from '@nestjs/core';
import { expect, onTestFinished, test } from 'vitest';
import { ChannelsModule, ChatOutbox, type ChatPost, chatsOfConversations, listChats } from '#channels';
import { DbModule, TenantDb, type Tx } from '#db';
import { LeasesModule } from '#leases';
import { Log, PlatformModule, Settings } from '#platform';
import { QueueModule } from '#queue';
import { QuotasModule } from '#quotas';
import { exchange, on, runsOf, stage } from './stage.ts';

/** The services as another feature gets them, on the world's database. */
async function openServices() {
  const settings = new Settings(stage.world.env);
  const imports = [
    PlatformModule.for(settings, Log.create(settings)),
    DbModule,
    QueueModule,
    LeasesModule,
    QuotasModule,
  ];
  const app = await NestFactory.createApplicationContext(
    { module: ChannelsModule, imports },
    { logger: false, abortOnError: false },
  );
  onTestFinished(() => app.close());
  const { workspaceId } = stage.owner;
  const outbox = app.get(ChatOutbox);
  const inTransaction = <T>(work: (tx: Tx) => Promise<T>) => app.get(TenantDb).run(workspaceId, work);
  async function send(post: Omit<ChatPost, 'botId'>) {
    const posted = await inTransaction((tx) => outbox.post(tx, { ...post, botId: stage.bot.id }));
    posted.dispatch();
    return outbox.wait(workspaceId, posted.deliveryId);
  }
  return { inTransaction, send };
}

export function postingStories() {
  test("another feature's post arrives once, is confirmed, and joins the conversation", async () => {
    const { chat, channel, bot, world } = on('discord');
    const { inTransaction, send } = await openServices();
    const chats = await inTransaction((tx) => listChats(tx, bot.id));
    expect(chats).toContainEqual(expect.objectContaining({ target: channel.target, role: 'owner' }));
    const post = {
      target: 'discord',
      key: 'digest',
      text: 'Two mails: the rent, and the party',
      files: [{ name: 'digest.txt', content: new Uint8Array([65]) }],
      join: { origin: 'schedule', authorName: 'Digest', text: 'Sum up the mail' },
    };
    const [first, repeated] = await Promise.all([send(post), send(post)]);
    const messageIds = chat
      .delivered()
      .slice(-2)
      .map(({ messageId }) => messageId);
    expect([first, repeated]).toEqual([{ state: 'sent', messageIds, problem: null }, first]);
    expect(channel.saying('Two mails')).toHaveLength(1);

    const { text, answer } = exchange();
    chat.write({ text });
    await channel.says(answer);
    expect(world.model.requestsFor(text)[0].user).toContain(post.text);
    const [{ conversation_id: id }] = await runsOf(text);
    expect((await inTransaction((tx) => chatsOfConversations(tx, [id]))).get(id)?.target).toBe(
      channel.target,
    );

    chat.failNextSend('lost_reply');
    expect(await send({ target: channel.target, key: 'lost', text: 'Only once' })).toMatchObject({
      state: 'unknown',
    });
    const stranger = `discord:${chat.privateChat('stranger').chat}`;
    await expect(send({ target: stranger, key: 'x', text: 'No' })).rejects.toMatchObject({
      code: 'chat_not_paired',
    });
    expect(await send({ target: channel.target, key: 'after', text: 'Next' })).toMatchObject({
      state: 'sent',
    });
    expect(channel.saying('Only once')).toHaveLength(1);
  });
}
