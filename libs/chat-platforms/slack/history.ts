import type { WebClient } from '@slack/web-api';
import { MAX_HISTORY, MAX_OTHER_CHATS, readPlaces, unlessRefused } from '../history.ts';
import type { ChatMessage, Place } from '../types.ts';
import { call } from './client.ts';
import type { SlackMessage, SlackReader } from './events.ts';

interface Page {
  response_metadata?: { next_cursor?: string };
}

/** Finds what was written while nobody listened. Socket Mode keeps no queue for that. */
export class SlackHistory {
  constructor(
    private readonly web: WebClient,
    private readonly reader: SlackReader,
  ) {}

  async catchUp(chats: Place[], since: Date, signal?: AbortSignal): Promise<ChatMessage[]> {
    const bot = await this.reader.botId(signal);
    const oldest = since.getTime() / 1000;
    const known = new Set(chats.map(({ chat }) => chat));
    return readPlaces([...chats, ...(await this.otherChats(known, signal))], async ({ chat, thread }) => {
      const found = thread ? [] : await this.topLevel(chat, oldest, known.has(chat), signal);
      // A channel's history leaves out replies, but says which of its messages have new ones.
      const busy = found.filter((raw) => Number(raw.latest_reply) > oldest).flatMap(({ ts }) => ts ?? []);
      for (const ts of thread ? [thread] : busy)
        found.push(...(await this.replies(chat, ts, oldest, signal)));
      const missed = found.filter((raw) => Number(raw.ts) > oldest);
      const messages = await Promise.all(missed.map((raw) => this.reader.toMessage(raw, chat, bot)));
      return messages.filter((message) => message !== undefined);
    });
  }

  /** The list does not say where something was written, so the newest chats are taken. */
  private async otherChats(known: Set<string>, signal?: AbortSignal): Promise<Place[]> {
    const query = { types: 'im,mpim,public_channel,private_channel', exclude_archived: true, limit: 200 };
    const all = await collect(
      (cursor) => this.web.users.conversations({ ...query, cursor }),
      (page) => page.channels,
      signal,
    );
    return all
      .toSorted((a, b) => (b.created ?? 0) - (a.created ?? 0))
      .flatMap(({ id }) => (id && !known.has(id) ? [{ chat: id }] : []))
      .slice(0, MAX_OTHER_CHATS);
  }

  /**
   * Newest first, and in a known chat far past the gap, to find old threads. It sends no `oldest`: given that
   * alone, Slack starts at the old end, and the limit could be reached before the gap.
   */
  private topLevel(
    channel: string,
    oldest: number,
    known: boolean,
    signal?: AbortSignal,
  ): Promise<SlackMessage[]> {
    return collect(
      (cursor) => this.web.conversations.history({ channel, cursor, limit: known ? 500 : 100 }),
      (page) => page.messages,
      signal,
      (last) => known || Number(last?.ts) > oldest,
    );
  }

  private replies(
    channel: string,
    ts: string,
    oldest: number,
    signal?: AbortSignal,
  ): Promise<SlackMessage[]> {
    const query = { channel, ts, oldest: oldest.toFixed(6), limit: 200 };
    return collect(
      (cursor) => this.web.conversations.replies({ ...query, cursor }),
      (page) => page.messages,
      signal,
    );
  }
}

async function collect<Answer extends Page, Item>(
  read: (cursor: string | undefined) => Promise<Answer>,
  itemsOf: (page: Answer) => Item[] | undefined,
  signal?: AbortSignal,
  goOn: (last: Item | undefined) => boolean = () => true,
): Promise<Item[]> {
  const found: Item[] = [];
  let cursor: string | undefined;
  do {
    const from = cursor;
    const page = await unlessRefused(() => call.repeatable(() => read(from)), signal);
    found.push(...((page && itemsOf(page)) ?? []));
    cursor = page?.response_metadata?.next_cursor;
  } while (cursor && found.length < MAX_HISTORY && goOn(found.at(-1)));
  return found;
}
