import {
  type APIChannel,
  type APIInteraction,
  type APIMessage,
  type APIThreadChannel,
  type APIUser,
  ChannelType,
  InteractionType,
  MessageFlags,
  MessageType,
  Routes,
} from 'discord-api-types/v10';
import { LRUCache } from 'lru-cache';
import { ignoreRefusal } from '../chat-error.ts';
import { incomingFile } from '../files.ts';
import { MAX_HISTORY, patiently, readPlaces } from '../history.ts';
import type { ButtonPress, ChatMessage, Place, Sender } from '../types.ts';
import { call, type Request } from './client.ts';

type Location = Place & { private: boolean; chatName?: string };

const DISCORD_EPOCH_MS = 1_420_070_400_000;
const PAGE_SIZE = 100;
const THREADS = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];

/** To Discord, a thread is a channel of its own. */
export const channelOf = (place: Place): string => place.thread ?? place.chat;

const senderOf = (user: APIUser): Sender => ({ id: user.id, name: user.global_name ?? user.username });

function locate({
  id,
  type,
  name,
  parent_id: parent,
}: {
  id: string;
  type: ChannelType;
  name?: string | null;
  parent_id?: string | null;
}): Location {
  if (parent && THREADS.includes(type)) return { chat: parent, thread: id, private: false };
  return { chat: id, private: type === ChannelType.DM, chatName: name ? `#${name}` : undefined };
}

export function toPress(interaction: APIInteraction): ButtonPress | undefined {
  const user = interaction.member?.user ?? interaction.user;
  if (interaction.type !== InteractionType.MessageComponent || !user) return undefined;
  return {
    type: 'button',
    id: `press:${interaction.id}`,
    ...locate(interaction.channel),
    messageId: interaction.message.id,
    sender: senderOf(user),
    value: interaction.data.custom_id,
    ref: [interaction.application_id, interaction.id, interaction.token].join('/'),
  };
}

/** Reads messages, live or from history, into the same events. */
export class DiscordReader {
  private readonly channels = new LRUCache<string, Location>({
    max: 1000,
    fetchMethod: async (id) => locate(await this.request<APIChannel>('Get', Routes.channel(id))),
  });

  constructor(private readonly request: Request) {}

  async botId(signal?: AbortSignal): Promise<string> {
    return (await patiently(() => call.repeatable(() => this.request<APIUser>('Get', Routes.user())), signal))
      .id;
  }

  async toMessage(raw: APIMessage, bot: string, signal?: AbortSignal): Promise<ChatMessage | undefined> {
    if (raw.author.bot || raw.author.system || raw.webhook_id) return undefined;
    if (raw.type !== MessageType.Default && raw.type !== MessageType.Reply) return undefined;
    // A forwarded message has no content of its own.
    const parts = [raw, ...(raw.message_snapshots ?? []).map((snapshot) => snapshot.message)];
    const content = parts.map((part) => part.content).join('\n');
    const attachments = parts.flatMap((part) => part.attachments);
    if (!content.trim() && attachments.length === 0) return undefined;

    const lookUp = (): Promise<Location | undefined> =>
      call.repeatable(() => this.channels.fetch(raw.channel_id));
    const location = await patiently(lookUp, signal).catch(ignoreRefusal('chat_no_access', 'chat_rejected'));
    if (!location) return undefined;
    const voice = ((raw.flags ?? 0) & MessageFlags.IsVoiceMessage) !== 0;
    return {
      type: 'message',
      id: raw.id,
      ...location,
      messageId: raw.id,
      sender: senderOf(raw.author),
      addressed:
        location.private ||
        [...raw.mentions, raw.referenced_message?.author].some((user) => user?.id === bot),
      text: content.replace(new RegExp(`<@!?${bot}> ?`, 'g'), '').trim(),
      files: attachments.map(({ url: ref, filename: name, content_type: mimeType, size }) =>
        incomingFile({ ref, name, mimeType, size }, voice),
      ),
      sentAt: new Date(raw.timestamp).toISOString(),
    };
  }

  async catchUp(chats: Place[], since: Date, signal?: AbortSignal): Promise<ChatMessage[]> {
    if (chats.length === 0) return [];
    const bot = await this.botId(signal);
    // An id begins with the time of its creation.
    const oldest = BigInt(since.getTime() - DISCORD_EPOCH_MS) << 22n;
    const threads = await this.busyThreads(chats, oldest, signal);
    return readPlaces([...chats, ...threads], async (place) => {
      const found = await this.history(channelOf(place), oldest, signal);
      const messages = await Promise.all(found.map((raw) => this.toMessage(raw, bot, signal)));
      return messages.filter((message) => message !== undefined);
    });
  }

  /** The threads in these chats that have had a message since `oldest`. Writing in an archived one makes it active. */
  private async busyThreads(chats: Place[], oldest: bigint, signal?: AbortSignal): Promise<Place[]> {
    const read = <T>(route: `/${string}`): Promise<T | undefined> =>
      patiently(() => call.repeatable(() => this.request<T>('Get', route)), signal).catch(
        ignoreRefusal('chat_no_access', 'chat_rejected'),
      );
    const ids = new Set(chats.map(({ chat }) => chat));
    const guilds = new Set<string>();
    for (const id of ids) {
      const channel = await read<{ guild_id?: string }>(Routes.channel(id));
      if (channel?.guild_id) guilds.add(channel.guild_id);
    }
    const places: Place[] = [];
    for (const guild of guilds) {
      const active = await read<{ threads: APIThreadChannel[] }>(Routes.guildActiveThreads(guild));
      for (const { id, parent_id: chat, last_message_id: last } of active?.threads ?? [])
        if (chat && ids.has(chat) && BigInt(last ?? 0) >= oldest) places.push({ chat, thread: id });
    }
    return places;
  }

  private async history(channel: string, oldest: bigint, signal?: AbortSignal): Promise<APIMessage[]> {
    const found: APIMessage[] = [];
    for (let more = true; more && found.length < MAX_HISTORY;) {
      const before = found.at(-1)?.id;
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), ...(before && { before }) });
      const read = (): Promise<APIMessage[]> =>
        this.request('Get', Routes.channelMessages(channel), { query });
      const page = await patiently(() => call.repeatable(read), signal);
      const recent = page.filter((raw) => BigInt(raw.id) >= oldest);
      found.push(...recent);
      more = recent.length === PAGE_SIZE;
    }
    return found;
  }
}
