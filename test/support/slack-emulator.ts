// The parts of Slack's Web API and Socket Mode that Roost uses, written from their documentation.
import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import type { Place } from '#chat-platforms';
import {
  addressesIn,
  type Call,
  ChatEmulator,
  type Content,
  type Delivered,
  NO_CONTENT,
  PEOPLE,
  type Person,
  Refusal,
  type Reply,
  type Writing,
} from './chat-emulator.ts';

const failure = (error: string, more?: object) => new Refusal({ body: { ok: false, error, ...more } });
const ok = (result: object = {}) => ({ body: { ok: true, ...result } });

const APP = 'A0ROOST';
const ACK_WINDOW_MS = 3000;
const SCOPE_OF: Record<string, string> = {
  'chat.postMessage': 'chat:write',
  'chat.postEphemeral': 'chat:write',
  'chat.update': 'chat:write',
  'chat.delete': 'chat:write',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
  'users.info': 'users:read',
  'bots.info': 'users:read',
  'files.info': 'files:read',
  'users.conversations': 'im:read',
};

/** Reads a message's blocks, and the mentions and addresses that Slack finds in its notification text. */
export function readSlackMessage(
  { text = '', blocks }: { text?: string; blocks: any[] },
  unfurl: boolean,
): Content {
  if (blocks.length > 50) throw failure('invalid_blocks');
  if (text.length > 4000) throw failure('msg_too_long');
  const of = (type: string): any[] =>
    blocks.filter((block) => block.type === type).flatMap((block) => block.elements);
  const sections = of('rich_text');
  const elements = sections.flatMap((section) => section.elements);
  if (sections.length === 0 || elements.some((element) => element.type === 'text' && !element.text))
    throw failure('invalid_blocks');
  const buttons = of('actions').map((button) => ({ label: button.text.text, value: button.value }));
  if (buttons.length > 25 || buttons.some((button) => button.label.length > 75))
    throw failure('invalid_blocks');
  const textOf = (section: any): string =>
    section.elements.map((element: any) => element.text ?? element.url).join('');
  const links = elements.filter((element) => element.type === 'link').map((element) => element.url);
  const mentions = elements.filter((element) => ['user', 'usergroup', 'broadcast'].includes(element.type));
  return {
    text: sections.map(textOf).join('\n\n'),
    codeBlocks: sections.filter((section) => section.type === 'rich_text_preformatted').map(textOf),
    links,
    buttons,
    pings: [...(text.match(/<[!@][^>]+>/g) ?? []), ...mentions.map((element) => element.type)],
    previews: unfurl ? [...links, ...addressesIn(text)] : [],
  };
}

export class SlackEmulator extends ChatEmulator {
  readonly name = 'slack';
  readonly botUser = `U${randomUUID().slice(0, 8).toUpperCase()}`;
  readonly credentials = { botToken: `xoxb-${randomUUID()}`, appToken: `xapp-1-${APP}-${randomUUID()}` };
  readonly group = { chat: 'C0GROUP' };
  scopes = [
    'chat:write',
    'files:read',
    'files:write',
    'users:read',
    'im:history',
    'mpim:history',
    'channels:history',
    'groups:history',
    'im:read',
    'mpim:read',
    'channels:read',
    'groups:read',
  ];
  /** As in a channel that is shared with another organisation. */
  eventsHideFiles = false;
  /** Methods that answer with an error, by name. */
  readonly refusals = new Map<string, string>();

  private readonly history: any[] = [];
  private readonly tickets = new Set<string>();
  private readonly waiting = new Map<string, NodeJS.Timeout>();
  private readonly files = new Map<string, { name: string; data?: Buffer }>();
  private lastEvent: [string, object] | undefined;
  private clock = 0;

  userId(person: Person) {
    return `U0PERSON${PEOPLE.indexOf(person)}`;
  }

  privateChat(person: Person = 'owner') {
    return { chat: `D0PERSON${PEOPLE.indexOf(person)}` };
  }

  startThread(daysAgo = 0) {
    const ts = this.nextTs().replace(/^\d+/, (seconds) => String(Number(seconds) - daysAgo * 86_400));
    this.history.push({
      type: 'message',
      subtype: 'channel_topic',
      channel: this.group.chat,
      ts,
      user: this.userId('owner'),
    });
    return { ...this.group, thread: ts };
  }

  get unacknowledged() {
    return this.waiting.size;
  }

  write({ from = 'owner', in: place = this.privateChat(from), text = '', mention, replyTo, file }: Writing) {
    const escaped = text
      .replaceAll('&', '&amp;')
      .replaceAll('<', '&lt;')
      .replaceAll('>', '&gt;')
      .replace(/https?:\/\/\S+/g, '<$&>');
    const message: any = {
      user: this.userId(from),
      text: mention ? `<@${this.botUser}> ${escaped}` : escaped,
    };
    if (from === 'other-bot') message.bot_id = 'B0OTHER';
    if (file) {
      const id = this.addFile(file);
      const url = `${this.apiBase}/files-pri/${id}`;
      const subtype = file.voice ? 'slack_audio' : undefined;
      message.subtype = 'file_share';
      message.files = [
        { id, name: file.name, mimetype: file.mimeType, size: file.data.length, url_private: url, subtype },
      ];
    }
    const thread = replyTo ? (replyTo.thread ?? replyTo.messageId) : place.thread;
    const messageId = this.append({ chat: place.chat, thread }, message);
    // The place where an answer belongs, which in a channel is the thread under the message.
    return {
      chat: place.chat,
      thread: thread ?? (place.chat === this.group.chat ? messageId : undefined),
      messageId,
    };
  }

  redeliver() {
    this.emit(...this.lastEvent!);
  }

  /** Slack replaces every connection after a few hours. */
  requestRefresh() {
    for (const socket of this.sockets.clients)
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  override close() {
    for (const timer of this.waiting.values()) clearTimeout(timer);
    return super.close();
  }

  protected pressButton(message: Delivered, value: string, from: Person) {
    this.emit('interactive', {
      type: 'block_actions',
      user: { id: this.userId(from), username: from },
      channel: { id: message.chat },
      message: { ts: message.messageId, thread_ts: message.thread },
      actions: [{ type: 'button', value, action_ts: this.nextTs() }],
    });
  }

  protected faultReply(fault: string): Reply {
    if (fault === 'no_access') return failure('not_in_channel').reply;
    return { status: 429, headers: { 'retry-after': '1' }, body: { ok: false, error: 'ratelimited' } };
  }

  protected override accept(socket: WebSocket, url: URL) {
    if (!this.tickets.delete(url.searchParams.get('ticket')!)) return socket.terminate();
    socket.on('message', (data: Buffer) => {
      const id = JSON.parse(data.toString()).envelope_id;
      clearTimeout(this.waiting.get(id));
      this.waiting.delete(id);
    });
    socket.send(
      JSON.stringify({
        type: 'hello',
        num_connections: this.sockets.clients.size,
        connection_info: { app_id: APP },
      }),
    );
  }

  protected answer({ url, headers, body }: Call): Reply {
    const [, method = '', id = ''] = url.pathname.split('/');
    const token = this.revoked ? '' : headers.authorization?.replace('Bearer ', '');
    if (method === 'upload') {
      this.files.get(id)!.data = body;
      return { body: Buffer.from(`OK - ${body.length}`) };
    }
    if (method === 'files-pri') {
      const allowed = token === this.credentials.botToken && this.scopes.includes('files:read');
      return allowed ? { body: this.files.get(id)?.data } : { status: 302, headers: { location: '/signin' } };
    }
    if (!Object.values(this.credentials).includes(token!)) throw failure('invalid_auth');
    if ((method === 'apps.connections.open') !== (token === this.credentials.appToken))
      throw failure('not_allowed_token_type');
    const needed = SCOPE_OF[method];
    if (needed && !this.scopes.includes(needed)) throw failure('missing_scope', { needed });
    if (this.refusals.has(method)) throw failure(this.refusals.get(method)!);
    const reply = this.callMethod(method, Object.fromEntries(new URLSearchParams(body.toString())));
    return { ...reply, headers: { ...reply.headers, 'x-oauth-scopes': this.scopes.join(',') } };
  }

  private callMethod(method: string, args: any): Reply {
    const content = (unfurl: boolean) =>
      readSlackMessage({ text: args.text, blocks: JSON.parse(args.blocks ?? '[]') }, unfurl);
    switch (method) {
      case 'auth.test':
        return ok({ user: 'roost', user_id: this.botUser, bot_id: 'B0ROOST', team_id: 'T0TEAM' });
      case 'bots.info':
        return ok({ bot: { id: args.bot, app_id: APP } });
      case 'users.info':
        return ok({
          user: { id: args.user, real_name: PEOPLE.find((person) => this.userId(person) === args.user) },
        });
      case 'apps.connections.open': {
        const ticket = randomUUID();
        this.tickets.add(ticket);
        return ok({ url: `${this.socketBase}/link?ticket=${ticket}` });
      }
      case 'chat.postMessage':
        return this.post(
          args.channel,
          args.thread_ts,
          content(args.unfurl_links !== 'false' || args.unfurl_media !== 'false'),
        );
      case 'chat.update':
        // The method has no unfurl arguments, and nothing promises that those of the first post still hold.
        this.revise(this.find(args), content(true));
        return ok({ channel: args.channel, ts: args.ts });
      case 'chat.delete':
        this.erase(this.find(args));
        return ok();
      case 'chat.postEphemeral':
        this.pressAnswers.push(content(false).text);
        return ok({ message_ts: this.nextTs() });
      case 'files.getUploadURLExternal': {
        const id = this.addFile({ name: args.filename });
        return ok({ file_id: id, upload_url: `${this.apiBase}/upload/${id}` });
      }
      case 'files.completeUploadExternal': {
        const { name, data } = this.files.get(JSON.parse(args.files)[0].id) ?? {};
        if (!name || !data) throw failure('file_not_found');
        return this.post(args.channel_id, args.thread_ts, { ...NO_CONTENT, file: { name, data } });
      }
      case 'files.info':
        return ok({
          file: this.history.flatMap(({ files = [] }) => files).find(({ id }) => id === args.file),
        });
      case 'users.conversations': {
        const ids = new Set([this.group.chat, ...this.history.map(({ channel }) => channel)]);
        const channels = [...ids].map((id, created) => ({ id, created, is_im: id.startsWith('D') }));
        return ok({
          channels: channels.filter(({ is_im }) => !is_im || args.types?.split(',').includes('im')),
        });
      }
      case 'conversations.history':
      case 'conversations.replies':
        return this.readHistory(args);
      default:
        throw failure('unknown_method');
    }
  }

  private readHistory({ channel, ts, latest, oldest = '0', limit = '100', cursor = '0' }: any) {
    this.checkChannel(channel);
    const all = this.history.filter((message) => message.channel === channel);
    const recent = all.filter((message) => message.thread_ts === ts && Number(message.ts) > Number(oldest));
    // Given only `oldest`, Slack pages forward from there.
    const top = oldest !== '0' && !latest ? recent : recent.toReversed();
    const found = ts ? [...all.filter((message) => message.ts === ts), ...recent] : top;
    const end = Number(cursor) + Number(limit);
    const messages = found.slice(Number(cursor), end).map((stored) => {
      const message = { ...stored, channel: undefined };
      const replies = all.filter((other) => other.thread_ts === message.ts);
      const thread = { thread_ts: message.ts, reply_count: replies.length, latest_reply: replies.at(-1)?.ts };
      return replies.length > 0 ? { ...message, ...thread } : message;
    });
    return ok({
      messages,
      has_more: end < found.length,
      response_metadata: { next_cursor: end < found.length ? String(end) : '' },
    });
  }

  private post(chat: string, thread: string | undefined, content: Content) {
    this.checkChannel(chat);
    return this.posting(() => {
      const ts = this.append({ chat, thread }, { user: this.botUser, bot_id: 'B0ROOST', text: content.text });
      this.record({ chat, thread, messageId: ts }, content);
      return ok({ channel: chat, ts });
    });
  }

  /** Adds a message to the history and tells the app, which hears its own messages too. */
  private append({ chat, thread }: Place, fields: any) {
    const parent = this.history.find((message) => message.ts === thread);
    const event = {
      ...fields,
      type: 'message',
      channel: chat,
      ts: this.nextTs(),
      thread_ts: thread,
      parent_user_id: parent?.user,
    };
    this.history.push(event);
    const stubs = event.files?.map(({ id }: any) => ({ id, file_access: 'check_file_info' }));
    const told = this.eventsHideFiles ? { ...event, files: stubs } : event;
    this.emit('events_api', { type: 'event_callback', event_id: `Ev${event.ts}`, event: told });
    return event.ts;
  }

  /** With nobody connected the event is lost, as it is once Slack's few retries have run out. */
  private emit(type: string, payload: object, attempt = 0) {
    this.lastEvent = [type, payload];
    const socket = [...this.sockets.clients].findLast((client) => client.readyState === client.OPEN);
    if (!socket) return;
    const id = randomUUID();
    socket.send(
      JSON.stringify({
        envelope_id: id,
        type,
        payload,
        accepts_response_payload: false,
        retry_attempt: attempt,
      }),
    );
    const retry = () => {
      if (type !== 'events_api' || attempt === 3) return;
      this.waiting.delete(id);
      this.emit(type, payload, attempt + 1);
    };
    this.waiting.set(id, setTimeout(retry, ACK_WINDOW_MS).unref());
  }

  private checkChannel(chat: string) {
    if (chat !== this.group.chat && !PEOPLE.some((person) => this.privateChat(person).chat === chat))
      throw failure('channel_not_found');
  }

  private find({ channel, ts }: any) {
    const message = this.delivered({ chat: channel }).find((sent) => sent.messageId === ts);
    if (!message) throw failure('message_not_found');
    return message;
  }

  private addFile(file: { name: string; data?: Buffer }) {
    const id = `F${this.files.size}`;
    this.files.set(id, file);
    return id;
  }

  private nextTs() {
    this.clock = Math.max(this.clock + 1, Date.now() * 1000);
    return String(this.clock).replace(/\d{6}$/, '.$&');
  }
}
