import { type APIMessage, ChannelType, Routes } from 'discord-api-types/v10';
import { MAX_HISTORY, MAX_OTHER_CHATS, readPlaces, unlessRefused } from '../history.ts';
import type { ChatMessage, Place } from '../types.ts';
import { call, type Request } from './client.ts';
import { channelOf, type DiscordReader } from './events.ts';

/** A channel or a thread, as lists give it. */
interface Listed {
  id: string;
  type: ChannelType;
  parent_id?: string | null;
  last_message_id?: string | null;
}
type Read = <T>(route: `/${string}`, query?: Record<string, string>) => Promise<T | undefined>;

const DISCORD_EPOCH_MS = 1_420_070_400_000;
const PAGE_SIZE = 100;
const MAX_OTHER_SERVERS = 20;
const ONLY_THREADS = [ChannelType.GuildForum, ChannelType.GuildMedia];

const latestOf = ({ last_message_id: last }: Listed): bigint => BigInt(last ?? 0);

/** Finds what was written after a session ended. A bot cannot list its private chats, so only known ones are read. */
export class DiscordHistory {
  constructor(
    private readonly request: Request,
    private readonly reader: DiscordReader,
  ) {}

  async catchUp(chats: Place[], since: Date, signal?: AbortSignal): Promise<ChatMessage[]> {
    const bot = await this.reader.botId(signal);
    const read: Read = <T>(route: `/${string}`, query = {}) =>
      unlessRefused(
        () => call.repeatable(() => this.request<T>('Get', route, { query: new URLSearchParams(query) })),
        signal,
      );
    // An id begins with the time of its creation.
    const oldest = BigInt(since.getTime() - DISCORD_EPOCH_MS) << 22n;
    const busy = await busyPlaces(read, new Set(chats.map(({ chat }) => chat)), oldest);
    return readPlaces([...chats, ...busy], async (place) => {
      const found = await messagesSince(read, channelOf(place), oldest);
      const messages = await Promise.all(found.map((raw) => this.reader.toMessage(raw, bot, signal)));
      return messages.filter((message) => message !== undefined);
    });
  }
}

/** The threads of known chats, and some other channels and threads, that have had a message since `oldest`. */
async function busyPlaces(read: Read, known: Set<string>, oldest: bigint): Promise<Place[]> {
  const joined = await read<{ id: string }[]>(Routes.userGuilds(), { limit: String(MAX_OTHER_SERVERS) });
  const guilds = new Set(joined?.map(({ id }) => id));
  const [channels, threads]: [Listed[], Listed[]] = [[], []];
  const listThreads = async (route: `/${string}`): Promise<void> =>
    void threads.push(...((await read<{ threads: Listed[] }>(route))?.threads ?? []));

  for (const id of known) {
    const guild = (await read<{ guild_id?: string }>(Routes.channel(id)))?.guild_id;
    if (!guild) continue;
    guilds.add(guild);
    // Writing in a thread makes it active, but a quiet hour can archive it again.
    await listThreads(Routes.channelThreads(id, 'public'));
  }
  for (const guild of guilds) {
    channels.push(...((await read<Listed[]>(Routes.guildChannels(guild))) ?? []));
    await listThreads(Routes.guildActiveThreads(guild));
  }

  const places = [
    ...channels
      .filter(({ id, type }) => !known.has(id) && !ONLY_THREADS.includes(type))
      .map((channel) => ({ chat: channel.id, latest: latestOf(channel) })),
    ...threads.map((each) => ({ chat: each.parent_id ?? each.id, thread: each.id, latest: latestOf(each) })),
  ]
    .filter(({ latest }) => latest >= oldest)
    .sort((a, b) => Number(b.latest - a.latest));
  const others = places.filter(({ chat }) => !known.has(chat)).slice(0, MAX_OTHER_CHATS);
  return [...places.filter(({ chat }) => known.has(chat)), ...others];
}

async function messagesSince(read: Read, channel: string, oldest: bigint): Promise<APIMessage[]> {
  const found: APIMessage[] = [];
  for (let more = true; more && found.length < MAX_HISTORY;) {
    const before = found.at(-1)?.id;
    const query = { limit: String(PAGE_SIZE), ...(before && { before }) };
    const page = (await read<APIMessage[]>(Routes.channelMessages(channel), query)) ?? [];
    const recent = page.filter((raw) => BigInt(raw.id) >= oldest);
    found.push(...recent);
    more = recent.length === PAGE_SIZE;
  }
  return found;
}
