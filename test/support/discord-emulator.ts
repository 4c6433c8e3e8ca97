// The parts of Discord's HTTP API that Roost uses, written from its documentation.
import { randomInt, randomUUID } from 'node:crypto';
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
import { DiscordGateway } from './discord-gateway-emulator.ts';
import { readForm } from './multipart.ts';

const failure = (status: number, code: number, message: string) =>
  new Refusal({ status, body: { code, message } });
const invalidForm = () => failure(400, 50035, 'Invalid Form Body');

const GUILD = '900000000000000001';
const [SUPPRESS_EMBEDS, EPHEMERAL, VOICE_MESSAGE, CONTENT_INTENT] = [1 << 2, 1 << 6, 1 << 13, 1 << 19];
const MARKUP =
  /\\(?<escaped>[^\w\s]|_)|```(?:[\w+.-]*\n)?(?<block>[^]+?)\n?```|`` (?<wide>[^]+?) ``|`(?<code>[^`]+)`|\[(?<label>(?:\\.|[^\]\\])+)\]\(<(?<target>[^\s>]+)>\)|<(?<bare>https?:[^\s>]+)>|(?<ping>@everyone|@here|<@[!&]?\d+>)|(?<=^|\n)(?:> |-?#+ )|[*_]|~~|\|\|/g;

/** Reads a message's Markdown about as Discord's apps do: whatever is markup disappears from the text. */
export function readDiscordMessage({
  content = '',
  allowed_mentions: allowed,
  flags = 0,
  components = [],
}: any): Content {
  const buttons = components.flatMap((row: any) => row.components);
  if (
    content.length > 2000 ||
    components.length > 5 ||
    components.some((row: any) => row.components.length > 5)
  )
    throw invalidForm();
  if (buttons.some((button: any) => button.label.length > 80 || button.custom_id.length > 100))
    throw invalidForm();
  const read: Content = structuredClone(NO_CONTENT);
  const text = content.replace(MARKUP, (...match: any[]) => {
    const { escaped, block, wide, code, label, target, bare, ping } = match.at(-1);
    if (block) read.codeBlocks.push(block.replaceAll('\u200b', ''));
    if (target ?? bare) read.links.push(target ?? bare);
    if (ping && (!allowed || allowed.parse?.length > 0)) read.pings.push(ping);
    return escaped ?? block ?? wide ?? code ?? label?.replace(/\\(.)/g, '$1') ?? bare ?? ping ?? '';
  });
  return {
    ...read,
    text: text.replaceAll('\u200b', ''),
    buttons: buttons.map((button: any) => ({ label: button.label, value: button.custom_id })),
    previews: flags & SUPPRESS_EMBEDS ? [] : addressesIn(content.replace(/<https?:[^\s>]+>/g, '')),
  };
}

export class DiscordEmulator extends ChatEmulator {
  readonly name = 'discord';
  readonly bot = { id: `8000${randomInt(1e13, 1e14)}`, username: 'roost', bot: true };
  readonly credentials = {
    botToken: `${Buffer.from(this.bot.id).toString('base64url')}.test.${randomUUID()}`,
  };
  readonly group = { chat: '700000000000000099' };
  /** The role that the server made for the bot. */
  readonly botRole = '500000000000000001';
  readonly archivedThreads = new Set<string>();
  messageContentIntent = true;
  readonly gateway = new DiscordGateway({
    accepts: (token) => token === this.credentials.botToken && !this.revoked,
    mayReadContent: () => this.messageContentIntent,
    ready: () => ({ user: this.bot, resume_gateway_url: this.socketBase }),
  });

  private readonly history: any[] = [];
  private readonly threads = new Set<string>();
  private readonly files = new Map<string, Buffer>();
  /** By token: whether the interaction has had its one response. */
  private readonly interactions = new Map<string, boolean>();
  private lastEvent: [string, object] | undefined;
  private lastId = 0n;

  userId(person: Person) {
    return `60000000000000000${PEOPLE.indexOf(person)}`;
  }

  privateChat(person: Person = 'owner') {
    return { chat: `70000000000000000${PEOPLE.indexOf(person)}` };
  }

  startThread() {
    const thread = this.nextId();
    this.threads.add(thread);
    return { ...this.group, thread };
  }

  get unacknowledged() {
    return [...this.interactions.values()].filter((answered) => !answered).length;
  }

  write({ from = 'owner', in: place = this.privateChat(from), text = '', mention, replyTo, file }: Writing) {
    const attachments = (file ? [file] : []).map(({ name, mimeType, data }) => {
      const path = `/attachments/${randomUUID()}`;
      this.files.set(path, data);
      return {
        id: this.nextId(),
        filename: name,
        content_type: mimeType,
        size: data.length,
        url: this.apiBase + path,
      };
    });
    const { id } = this.append(place, {
      author: this.user(from),
      content: mention ? `<@${this.bot.id}> ${text}` : text,
      mentions: mention ? [this.bot] : [],
      mention_roles: [...text.matchAll(/<@&(\d+)>/g)].map(([, role]) => role),
      attachments,
      flags: file?.voice ? VOICE_MESSAGE : 0,
      ...(replyTo && {
        type: 19,
        referenced_message: this.history.find((message) => message.id === replyTo.messageId),
      }),
    });
    return { chat: place.chat, thread: place.thread, messageId: id };
  }

  redeliver() {
    this.emit(...this.lastEvent!);
  }

  protected pressButton(message: Delivered, value: string, from: Person) {
    const token = randomUUID();
    const channel = this.channel(message.thread ?? message.chat);
    this.interactions.set(token, false);
    this.emit('INTERACTION_CREATE', {
      id: this.nextId(),
      application_id: this.bot.id,
      type: 3,
      token,
      channel,
      message: { id: message.messageId },
      data: { component_type: 2, custom_id: value },
      ...(channel.guild_id ? { member: { user: this.user(from) } } : { user: this.user(from) }),
    });
  }

  protected faultReply(fault: string): Reply {
    if (fault === 'no_access') return failure(403, 50013, 'Missing Permissions').reply;
    return {
      status: 429,
      headers: { 'retry-after': '1', 'x-ratelimit-scope': 'shared' },
      body: { message: 'You are being rate limited.', retry_after: 1, global: false },
    };
  }

  protected override accept(socket: WebSocket) {
    this.gateway.accept(socket);
  }

  protected async answer(call: Call): Promise<Reply> {
    const path = decodeURIComponent(call.url.pathname);
    if (path.startsWith('/attachments/'))
      return this.files.has(path) ? { body: this.files.get(path) } : { status: 404 };
    const [, , resource, id = '', part = '', messageId] = path.split('/');
    const { fields, files } = await readForm(call);
    const body = fields.payload_json ? JSON.parse(fields.payload_json) : fields;
    if (resource === 'interactions' || resource === 'webhooks')
      return this.respond(part, resource === 'webhooks', body);
    if (call.headers.authorization !== `Bot ${this.credentials.botToken}` || this.revoked)
      throw failure(401, 0, '401: Unauthorized');

    switch (`${call.method} ${path.replace(/\d{17,}/g, 'ID')}`) {
      case 'GET /v10/users/@me':
        return { body: this.bot };
      case 'GET /v10/applications/@me':
        return { body: { id: this.bot.id, flags: this.messageContentIntent ? CONTENT_INTENT : 0 } };
      case 'GET /v10/gateway/bot': {
        const limit = {
          total: 1000,
          remaining: 1000 - this.gateway.counts.identifies,
          reset_after: 3600_000,
          max_concurrency: 1,
        };
        return { body: { url: this.socketBase, shards: 1, session_start_limit: limit } };
      }
      case 'GET /v10/users/@me/guilds':
        return { body: [{ id: GUILD }] };
      case 'GET /v10/guilds/ID/roles':
        return { body: [{ id: GUILD }, { id: this.botRole, tags: { bot_id: this.bot.id } }] };
      case 'GET /v10/guilds/ID/channels':
        return { body: this.listed([this.group.chat]) };
      case 'GET /v10/guilds/ID/threads/active':
        return { body: { threads: this.listed(this.threads.difference(this.archivedThreads)), members: [] } };
      case 'GET /v10/channels/ID/threads/archived/public':
        return { body: { threads: this.listed(this.archivedThreads), members: [], has_more: false } };
      case 'GET /v10/channels/ID':
        return { body: this.channel(id) };
      case 'GET /v10/channels/ID/messages':
        return { body: this.readHistory(this.channel(id).id, call.url.searchParams) };
      case 'POST /v10/channels/ID/messages':
        return this.post(this.place(id), body, files['files[0]']);
      case 'PATCH /v10/channels/ID/messages/ID':
        this.revise(this.find(id, messageId), readDiscordMessage(body));
        return { body: { id: messageId, channel_id: id } };
      case 'DELETE /v10/channels/ID/messages/ID':
        this.erase(this.find(id, messageId));
        return { status: 204 };
      case 'POST /v10/channels/ID/typing':
        this.typing.push(this.place(id));
        return { status: 204 };
      default:
        throw failure(404, 0, '404: Not Found');
    }
  }

  private respond(token: string, followUp: boolean, body: any): Reply {
    const answered = this.interactions.get(token);
    if (followUp && !answered) throw failure(404, 10015, 'Unknown Webhook');
    if (answered === undefined) throw failure(404, 10062, 'Unknown interaction');
    if (answered && !followUp) throw failure(400, 40060, 'Interaction has already been acknowledged.');
    this.interactions.set(token, true);
    const note = followUp ? body : body.data;
    if (note?.flags & EPHEMERAL) this.pressAnswers.push(readDiscordMessage(note).text);
    return { status: 204 };
  }

  private post(place: Place, body: any, file: Content['file']) {
    const content = { ...readDiscordMessage(body), file };
    if (!body.content?.trim() && !file) throw failure(400, 50006, 'Cannot send an empty message');
    if (body.nonce?.length > 25) throw invalidForm();
    if (file && file.data.length > 20 * 2 ** 20) throw failure(413, 40005, 'Request entity too large');
    return this.posting(() => {
      const earlier = body.enforce_nonce && this.history.find((message) => message.nonce === body.nonce);
      if (earlier) return { body: earlier };
      const message = this.append(place, {
        author: this.bot,
        content: body.content ?? '',
        nonce: body.nonce,
      });
      this.record({ ...place, messageId: message.id }, content);
      return { body: message };
    });
  }

  private listed(channels: Iterable<string>) {
    return [...channels].map((id) => ({
      ...this.channel(id),
      last_message_id: this.history.findLast((message) => message.channel_id === id)?.id,
    }));
  }

  private readHistory(channel: string, query: URLSearchParams) {
    const [limit, before] = [Number(query.get('limit') ?? 50), query.get('before')];
    if (limit > 100) throw invalidForm();
    const found = this.history.filter(
      (message) => message.channel_id === channel && (!before || BigInt(message.id) < BigInt(before)),
    );
    return found.toReversed().slice(0, limit);
  }

  /** Adds a message to the history and tells the bot, which hears its own messages too. */
  private append(place: Place, fields: object) {
    const channel = this.channel(place.thread ?? place.chat);
    const timestamp = new Date().toISOString().replace('Z', '000+00:00');
    const message = {
      id: this.nextId(),
      channel_id: channel.id,
      type: 0,
      timestamp,
      mentions: [],
      mention_roles: [],
      attachments: [],
      ...fields,
    };
    this.history.push(message);
    this.emit('MESSAGE_CREATE', { ...message, guild_id: channel.guild_id });
    return message;
  }

  private emit(type: string, data: object) {
    this.lastEvent = [type, data];
    this.gateway.broadcast(type, data);
  }

  private channel(id: string): { id: string; type: number; guild_id?: string; parent_id?: string } {
    if (this.threads.has(id)) return { id, type: 11, guild_id: GUILD, parent_id: this.group.chat };
    // A text channel's parent is its category.
    if (id === this.group.chat) return { id, type: 0, guild_id: GUILD, parent_id: '700000000000000098' };
    if (PEOPLE.some((person) => this.privateChat(person).chat === id)) return { id, type: 1 };
    throw failure(404, 10003, 'Unknown Channel');
  }

  private place(channel: string): Place {
    return this.channel(channel).type === 11
      ? { ...this.group, thread: channel }
      : { chat: channel, thread: undefined };
  }

  private find(channel: string, messageId?: string) {
    const message = this.messages.find(
      (sent) => (sent.thread ?? sent.chat) === channel && sent.messageId === messageId,
    );
    if (!message) throw failure(404, 10008, 'Unknown Message');
    return message;
  }

  private user(person: Person) {
    return { id: this.userId(person), username: person, global_name: null, bot: person === 'other-bot' };
  }

  private nextId() {
    const now = BigInt(Date.now() - 1_420_070_400_000) << 22n;
    this.lastId = now > this.lastId ? now : this.lastId + 1n;
    return String(this.lastId);
  }
}
