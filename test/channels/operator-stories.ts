import { expect, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import { say } from '#test/scripted-model';
import { AUDIO, PICTURE, PROVIDER_KEY, startToolStandIns } from '#test/tool-stand-ins';
import { exchange, on } from './stage.ts';

export function operatorStories() {
  test('a voice note is transcribed once the operator has set that up', async () => {
    const { chat, channel, world } = on('telegram');
    const file = { name: 'voice.ogg', mimeType: 'audio/ogg', data: AUDIO, voice: true };
    chat.write({ file });
    await channel.says('cannot listen to voice notes');

    const standIns = await startToolStandIns();
    onTestFinished(() => standIns.close());
    await (
      await world.operator()
    ).api.PUT('/api/admin/tools/providers/{purpose}', {
      params: { path: { purpose: 'transcription' } },
      body: { api: 'openai', url: standIns.urlOf('openai'), key: PROVIDER_KEY, dollars: 0.01 },
    });
    world.model.when('Water the plants.', [say('They are watered')]);
    chat.write({ file });
    await channel.says('They are watered');
    await channel.says('The voice note said: “Water the plants.”');
  });

  test('a picture reaches the model as a picture', async () => {
    const { chat, channel, world } = on('discord');
    const { text, answer } = exchange();
    chat.write({ text, file: { name: 'dot.png', mimeType: 'image/png', data: PICTURE } });
    await channel.says(answer);
    expect(JSON.stringify(world.model.requests.map(({ body }) => body))).toContain(
      PICTURE.toString('base64'),
    );
  });

  test("the demo model's replies are labelled", async () => {
    const { chat, channel, world, owner, bot } = on('slack');
    const demo = await dataOf(
      (await world.operator()).api.POST('/api/admin/models', { body: { provider: 'demo' } }),
    );
    const choose = (modelId: string | null) =>
      owner.api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}', {
        params: bot.params,
        body: { modelId },
      });
    await choose(demo.id);
    onTestFinished(() => choose(null).then(() => {}));
    chat.write({ text: '!new Hello' });
    expect((await channel.says('Demo model:')).text).toMatch(/^Demo model: this reply is scripted/);
  });

  test("a notice reaches the owner's own chats, and no guest or group", async () => {
    const { world, owner, bot, channels, platforms } = on('slack');
    await world.sql(
      `INSERT INTO notices (id, workspace_id, user_id, bot_id, kind, dedupe_key, title, body, link, due_at)
       VALUES (gen_random_uuid(), $1, $2, $3, 'budget', 'test', 'The *budget* is spent', '', '/usage', now())`,
      [owner.workspaceId, owner.id, bot.id],
    );
    for (const channel of Object.values(channels)) await channel.says('The *budget* is spent');
    await channels.slack.drained();
    expect(channels.slack.saying('is spent')).toMatchObject([platforms.slack.privateChat()]);
  });
}
