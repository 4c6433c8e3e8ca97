import type { WebClient } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import { ignoreRefusal } from '../chat-error.ts';
import { incomingFile } from '../files.ts';
import { patiently } from '../history.ts';
import type { ButtonPress, ChatMessage, IncomingFile } from '../types.ts';
import { call } from './client.ts';

interface SlackFile {
  id?: string;
  name?: string;
  mimetype?: string;
  size?: number;
  subtype?: string;
  url_private?: string;
  file_access?: string;
}

export interface SlackMessage {
  ts?: string;
  thread_ts?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  parent_user_id?: string;
  latest_reply?: string;
  text?: string;
  files?: SlackFile[];
}

export interface BlockActions {
  type: string;
  user: { id: string; username?: string };
  channel?: { id: string };
  message?: { ts: string; thread_ts?: string };
  actions?: { value?: string; action_ts: string }[];
}

const WRITTEN_BY_PEOPLE = new Set([undefined, 'file_share', 'thread_broadcast', 'me_message']);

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
      files: await Promise.all((raw.files ?? []).map((file) => this.toFile(file))),
      sentAt: new Date(Number(ts) * 1000).toISOString(),
    };
  }

  /** In a channel that is shared with another organisation, an event gives only a file's id. */
  private async toFile(given: SlackFile): Promise<IncomingFile> {
    const found =
      given.file_access === 'check_file_info'
        ? await call
            .repeatable(() => this.web.files.info({ file: given.id ?? '' }))
            .catch(ignoreRefusal('chat_no_access', 'chat_rejected', 'chat_missing_scope'))
        : undefined;
    const file: SlackFile = found?.file ?? given;
    const { url_private: ref = '', name = 'file', mimetype: mimeType, size, subtype } = file;
    return incomingFile({ ref, name, mimeType, size }, subtype === 'slack_audio');
  }
}
