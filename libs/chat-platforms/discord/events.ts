import {
  type APIChannel,
  type APIInteraction,
  type APIMessage,
  type APIRole,
  type APIUser,
  ChannelType,
  InteractionType,
  MessageFlags,
  MessageType,
  Routes,
} from 'discord-api-types/v10';
import { LRUCache } from 'lru-cache';
import { incomingFile } from '../files.ts';
import { patiently, unlessRefused } from '../history.ts';
import type { ButtonPress, ChatMessage, Place, Sender } from '../types.ts';
import { call, type Request } from './client.ts';

type Location = Place & { private: boolean; chatName?: string };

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
  private readonly channels = new LRUCache<string, { location: Location; guild: string | undefined }>({
    max: 1000,
    fetchMethod: async (id) => {
      const channel = await this.request<APIChannel>('Get', Routes.channel(id));
      return { location: locate(channel), guild: 'guild_id' in channel ? channel.guild_id : undefined };
    },
  });
  /** By server. */
  private readonly botRoles = new LRUCache<string, Pick<APIRole, 'id' | 'tags'>[]>({
    max: 100,
    ttl: 3600_000,
    fetchMethod: async (guild) =>
      (await this.request<APIRole[]>('Get', Routes.guildRoles(guild))).filter(({ tags }) => tags?.bot_id),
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

    const channel = await unlessRefused(
      () => call.repeatable(() => this.channels.fetch(raw.channel_id)),
      signal,
    );
    if (!channel) return undefined;
    const { location, guild } = channel;
    const role = guild && raw.mention_roles.length > 0 ? await this.roleOf(bot, guild, signal) : undefined;
    const voice = ((raw.flags ?? 0) & MessageFlags.IsVoiceMessage) !== 0;
    return {
      type: 'message',
      id: raw.id,
      ...location,
      messageId: raw.id,
      sender: senderOf(raw.author),
      addressed:
        location.private ||
        raw.mention_roles.some((id) => id === role) ||
        [...raw.mentions, raw.referenced_message?.author].some((user) => user?.id === bot),
      text: content.replace(new RegExp(`<@(!?${bot}|&${role ?? bot})> ?`, 'g'), '').trim(),
      files: attachments.map(({ url: ref, filename: name, content_type: mimeType, size }) =>
        incomingFile({ ref, name, mimeType, size }, voice),
      ),
      sentAt: new Date(raw.timestamp).toISOString(),
    };
  }

  /** Joining a server gives a bot a role of its name, which Discord offers beside the bot itself after an @. */
  private async roleOf(bot: string, guild: string, signal?: AbortSignal): Promise<string | undefined> {
    const roles = await unlessRefused(() => call.repeatable(() => this.botRoles.fetch(guild)), signal);
    return roles?.find(({ tags }) => tags?.bot_id === bot)?.id;
  }
}
