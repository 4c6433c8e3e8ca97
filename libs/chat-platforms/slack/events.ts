import type { WebClient } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import { incomingFile } from '../files.ts';
import { MAX_HISTORY, patiently, readPlaces } from '../history.ts';
import type { ButtonPress, ChatMessage, Place } from '../types.ts';
import { call } from './client.ts';

export interface SlackMessage {
  ts?: string;
  thread_ts?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  parent_user_id?: string;
  latest_reply?: string;
  text?: string;
  files?: { name?: string; mimetype?: string; size?: number; subtype?: string; url_private?: string }[];
}

export interface BlockActions {
  type: string;
  user: { id: string; username?: string };
  channel?: { id: string };
  message?: { ts: string; thread_ts?: string };
  actions?: { value?: string; action_ts: string }[];
}

const WRITTEN_BY_PEOPLE = new Set([undefined, 'file_share', 'thread_broadcast', 'me_message']);

/** A thread that began this long before a gap is found without being known. */
const THREAD_AGE_SECONDS = 7 * 24 * 3600;

const isPrivate = (chat: string): boolean => chat.startsWith('D');

/** Turns Slack's `<address|label>` and escapes back into what the person typed. */
function asTyped(text: string): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
      if (target.startsWith('!')) return label ?? `@${target.slice(1)}`;
      if (!label) return target;
      return target.endsWith(label) ? label : `${label} (${target})`;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

export function toPress({ type, user, channel, message, actions }: BlockActions): ButtonPress | undefined {
  const action = actions?.[0];
  if (type !== 'block_actions' || !action?.value || !channel || !message) return undefined;
  return {
    type: 'button',
    id: `press:${user.id}:${action.action_ts}`,
    chat: channel.id,
    thread: message.thread_ts,
    messageId: message.ts,
    sender: { id: user.id, name: user.username ?? user.id },
    private: isPrivate(channel.id),
    value: action.value,
    ref: action.action_ts,
  };
}

/** Reads messages, live or from history, into the same events. */
export class SlackReader {
  private readonly names = new LRUCache<string, string>({
    max: 500,
    ttl: 3600_000,
    fetchMethod: async (id) => {
      const { user } = await this.web.users.info({ user: id });
      return user?.profile?.display_name || user?.real_name || id;
    },
  });

  constructor(private readonly web: WebClient) {}

  async botId(signal?: AbortSignal): Promise<string> {
    return (await patiently(() => call.repeatable(() => this.web.auth.test()), signal)).user_id ?? '';
  }

  async toMessage(raw: SlackMessage, chat: string, bot: string): Promise<ChatMessage | undefined> {
    const { ts, user, text = '' } = raw;
    if (!ts || !user || user === bot || user === 'USLACKBOT' || raw.bot_id) return undefined;
    if (!WRITTEN_BY_PEOPLE.has(raw.subtype)) return undefined;
    const rest = text.replace(new RegExp(`<@${bot}(\\|[^<>]*)?> ?`, 'g'), '');
    // History gives a thread's first message a thread_ts that it did not have when it was written.
    const parent = raw.thread_ts === ts ? undefined : raw.thread_ts;
    return {
      type: 'message',
      id: `${chat}:${ts}`,
      chat,
      // In a channel, the answer to a message starts a thread under it.
      thread: parent ?? (isPrivate(chat) ? undefined : ts),
      messageId: ts,
      // A name is not worth holding a message back for.
      sender: { id: user, name: (await this.names.fetch(user).catch(() => undefined)) ?? user },
      private: isPrivate(chat),
      addressed: isPrivate(chat) || rest !== text || raw.parent_user_id === bot,
      text: asTyped(rest).trim(),
      files: (raw.files ?? []).map(
        ({ url_private: ref = '', name = 'file', mimetype: mimeType, size, subtype }) =>
          incomingFile({ ref, name, mimeType, size }, subtype === 'slack_audio'),
      ),
      sentAt: new Date(Number(ts) * 1000).toISOString(),
    };
  }

  async catchUp(chats: Place[], since: Date, signal?: AbortSignal): Promise<ChatMessage[]> {
    if (chats.length === 0) return [];
    const bot = await this.botId(signal);
    const oldest = (since.getTime() / 1000).toFixed(6);
    const threadsSince = (Number(oldest) - THREAD_AGE_SECONDS).toFixed(6);
    return readPlaces(chats, async ({ chat, thread }) => {
      const found = await this.history({ chat, thread }, thread ? oldest : threadsSince, signal);
      // A channel's history leaves out replies, but says which of its messages have new ones.
      for (const parent of thread ? [] : found.filter((raw) => Number(raw.latest_reply) > Number(oldest))) {
        found.push(...(await this.history({ chat, thread: parent.ts }, oldest, signal)));
      }
      const missed = found.filter((raw) => Number(raw.ts) > Number(oldest));
      const messages = await Promise.all(missed.map((raw) => this.toMessage(raw, chat, bot)));
      return messages.filter((message) => message !== undefined);
    });
  }

  private async history(
    { chat, thread }: Place,
    oldest: string,
    signal?: AbortSignal,
  ): Promise<SlackMessage[]> {
    const { conversations } = this.web;
    const found: SlackMessage[] = [];
    let cursor: string | undefined;
    do {
      const query = { channel: chat, oldest, cursor, limit: 200 };
      const read = (): Promise<{ messages?: SlackMessage[]; response_metadata?: { next_cursor?: string } }> =>
        thread ? conversations.replies({ ...query, ts: thread }) : conversations.history(query);
      const page = await patiently(() => call.repeatable(read), signal);
      found.push(...(page.messages ?? []));
      cursor = page.response_metadata?.next_cursor;
    } while (cursor && found.length < MAX_HISTORY);
    // A thread's first message is returned however old it is.
    return found.filter((raw) => Number(raw.ts) > Number(oldest));
  }
}
