import { expect } from 'vitest';
import { dataOf } from '#api-client';
import type { Place } from '#chat-platforms';
import type { NewChannel } from '#contracts/channels';
import type { Person } from './accounts.ts';
import type { TestBot } from './chat.ts';
import { type ChatEmulator, type Person as Writer, startChatEmulator } from './chat-emulators.ts';
import { eventually } from './eventually.ts';

const CHANNEL = '/api/workspaces/{workspaceId}/channels/{channelId}';

/** Give `env` to the world. Each emulator has one bot account, so it can serve one Roost bot at a time. */
export async function startChatPlatforms() {
  const [telegram, slack, discord] = await Promise.all([
    startChatEmulator('telegram'),
    startChatEmulator('slack'),
    startChatEmulator('discord'),
  ]);
  return {
    telegram,
    slack,
    discord,
    env: {
      ROOST_TELEGRAM_API_URL: telegram.apiBase,
      ROOST_SLACK_API_URL: slack.apiBase,
      ROOST_DISCORD_API_URL: discord.apiBase,
    },
    close: () => Promise.all([telegram.close(), slack.close(), discord.close()]),
  };
}

export type ChatPlatforms = Awaited<ReturnType<typeof startChatPlatforms>>;

export function addChannel(
  owner: Person,
  bot: TestBot,
  { name, credentials }: Pick<ChatEmulator, 'name' | 'credentials'>,
) {
  const body = { platform: name, credentials } as NewChannel;
  return dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/channels', { params: bot.params, body }),
  );
}

/** Puts the bot on the platform, and pairs the emulator's `owner` as its owner. */
export async function pairedChannel(owner: Person, bot: TestBot, emulator: ChatEmulator) {
  const channel = openChannel(owner, bot, emulator, (await addChannel(owner, bot, emulator)).id);
  await channel.connected();
  await channel.pair('owner', 'owner');
  return channel;
}

export function openChannel({ api, workspaceId }: Person, bot: TestBot, emulator: ChatEmulator, id: string) {
  const params = { path: { workspaceId, channelId: id } };
  const channel = {
    id,
    params,
    target: `${emulator.name}:${emulator.privateChat().chat}`,
    async show() {
      const { items } = await dataOf(
        api.GET('/api/workspaces/{workspaceId}/bots/{botId}/channels', { params: bot.params }),
      );
      return items.find((item) => item.id === id)!;
    },
    connected: () => eventually(async () => expect((await channel.show()).status).toBe('connected')),
    newCode: (role: 'owner' | 'guest') => dataOf(api.POST(`${CHANNEL}/pairings`, { params, body: { role } })),
    async pair(from: Writer, role: 'owner' | 'guest') {
      const { code } = await channel.newCode(role);
      const place = emulator.privateChat(from);
      const before = emulator.delivered(place).length;
      emulator.write({ from, text: code });
      await eventually(() => expect(emulator.delivered(place)[before]?.text).toContain('You are paired'));
    },
    outbox: async (show: 'all' | 'undelivered' = 'all') =>
      (await dataOf(api.GET(`${CHANNEL}/outbox`, { params: { ...params, query: { show } } }))).items,
    /** Nothing waits to be sent. */
    drained: () =>
      eventually(async () =>
        expect((await channel.outbox()).map(({ state }) => state)).not.toContain('queued'),
      ),
    /** The bot's messages that contain these words. Drafts, which end in an ellipsis, do not count. */
    saying: (words: string, place?: Place) =>
      emulator.delivered(place).filter(({ text }) => text.includes(words) && !text.endsWith('…')),
    async says(words: string, place?: Place) {
      await eventually(() =>
        expect(
          channel.saying(words, place),
          `"${words}" after "${emulator.delivered().at(-1)?.text}"`,
        ).not.toEqual([]),
      );
      return channel.saying(words, place).at(-1)!;
    },
    remove: () => api.DELETE(CHANNEL, { params }),
  };
  return channel;
}

export type TestChannel = ReturnType<typeof openChannel>;
