// The parts of the Telegram Bot API that Roost uses, written from its documentation.
import { randomInt, randomUUID } from 'node:crypto';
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
  unescapeHtml,
  type Writing,
} from './chat-emulator.ts';
import { readForm } from './multipart.ts';

const failure = (status: number, description: string, parameters?: object) => ({
  status,
  body: { ok: false, error_code: status, description, parameters },
});
const badRequest = (reason: string) => new Refusal(failure(400, `Bad Request: ${reason}`));
const ok = (result: unknown) => ({ body: { ok: true, result } });

const TAGS = ['b', 'strong', 'i', 'em', 'u', 'ins', 's', 'strike', 'del', 'a', 'code', 'pre', 'blockquote'];

/** Reads the HTML parse mode, and refuses what Telegram refuses. */
export function readTelegramHtml(html: string): Content {
  const content: Content = structuredClone(NO_CONTENT);
  const open: string[] = [];
  let entities = 0;
  for (const [token, closing, tag = '', attributes = ''] of html.matchAll(
    /<(\/?)([^\s<>]*)([^<>]*)>|<|[^<]+/g,
  )) {
    if (!token.startsWith('<')) {
      const text = unescapeHtml(token);
      content.text += text;
      if (open.includes('pre')) content.codeBlocks.push(content.codeBlocks.pop() + text);
      // Formatting past the hundredth entity is dropped, so that text is searched like any other.
      if (entities <= 100 && open.some((name) => ['pre', 'code', 'a'].includes(name))) continue;
      content.pings.push(...(text.match(/(?<![\p{L}\p{N}_])@\w{3,}/gu) ?? []));
      content.links.push(...addressesIn(text));
    } else if (closing) {
      if (open.pop() !== tag) throw badRequest(`can't parse entities: Unmatched end tag "${tag}"`);
    } else {
      if (!TAGS.includes(tag)) throw badRequest(`can't parse entities: Unsupported start tag "${tag}"`);
      if (open.at(-1) !== 'pre') entities++;
      open.push(tag);
      if (tag === 'pre') content.codeBlocks.push('');
      const href = /href="([^"]*)"/.exec(attributes)?.[1];
      if (href) (href.startsWith('tg://user') ? content.pings : content.links).push(unescapeHtml(href));
    }
  }
  if (open.length > 0)
    throw badRequest(`can't parse entities: Can't find end tag corresponding to start tag "${open[0]}"`);
  if (!content.text.trim()) throw badRequest('message text is empty');
  if (content.text.length > 4096) throw badRequest('message is too long');
  return content;
}

export class TelegramEmulator extends ChatEmulator {
  readonly name = 'telegram';
  readonly bot = { id: randomInt(1e9, 2e9), is_bot: true, first_name: 'Roost', username: 'roost_test_bot' };
  readonly credentials = { botToken: `${this.bot.id}:${randomUUID()}` };
  readonly group = { chat: '-1001000000001' };
  /** Set it to act as if another service had claimed the bot. */
  webhookUrl = '';

  private updates: any[] = [];
  private lastUpdate: any;
  private nextUpdateId = 500;
  private nextMessageId = 1;
  private polls = 0;
  private wakePoll: ((conflict: boolean) => void) | undefined;
  private readonly topics = new Set<string>();
  private readonly files = new Map<string, Buffer>();
  private readonly openPresses = new Set<string>();
  private readonly sources = new WeakMap<Delivered, string>();

  userId(person: Person) {
    return String(1000 + PEOPLE.indexOf(person));
  }

  privateChat(person: Person = 'owner') {
    return { chat: this.userId(person) };
  }

  startThread() {
    const thread = String(this.nextMessageId++);
    this.topics.add(thread);
    return { ...this.group, thread };
  }

  override get listeners() {
    return this.polls;
  }

  get unacknowledged() {
    return this.updates.length;
  }

  write({ from = 'owner', in: place = this.privateChat(from), text = '', mention, replyTo, file }: Writing) {
    const message: any = { ...this.envelope(place), from: this.user(from) };
    const typed = mention ? `@${this.bot.username} ${text}` : text;
    const entities = [...typed.matchAll(/(?<!\S)(\/\w+(@\w+)?|@\w+)/g)].map((match) => ({
      type: match[0].startsWith('/') ? 'bot_command' : 'mention',
      offset: match.index,
      length: match[0].length,
    }));
    Object.assign(message, file ? { caption: typed, caption_entities: entities } : { text: typed, entities });
    if (file) {
      const stored = { file_id: randomUUID(), file_size: file.data.length };
      this.files.set(stored.file_id, file.data);
      if (file.voice) message.voice = { ...stored, mime_type: file.mimeType, duration: 1 };
      else if (file.mimeType.startsWith('image/')) message.photo = [{ file_id: 'thumbnail' }, stored];
      else message.document = { ...stored, file_name: file.name, mime_type: file.mimeType };
    }
    if (replyTo) {
      const author = this.messages.some((sent) => sent.messageId === replyTo.messageId)
        ? this.bot
        : this.user('owner');
      message.reply_to_message = { ...this.envelope(replyTo, replyTo.messageId), from: author };
      message.message_thread_id ??= Number(replyTo.messageId);
    }
    this.push({ message });
    return { chat: place.chat, thread: place.thread, messageId: String(message.message_id) };
  }

  redeliver() {
    this.push(this.lastUpdate);
  }

  protected pressButton(message: Delivered, data: string, from: Person) {
    const id = String(randomInt(1e12));
    this.openPresses.add(id);
    this.push({
      callback_query: { id, from: this.user(from), message: this.envelope(message, message.messageId), data },
    });
  }

  protected faultReply(fault: string) {
    return fault === 'rate_limit'
      ? failure(429, 'Too Many Requests: retry after 1', { retry_after: 1 })
      : failure(403, 'Forbidden: bot was blocked by the user');
  }

  protected async answer(call: Call) {
    const [, download, token, method = ''] = /^(\/file)?\/bot([^/]+)\/(.+)$/.exec(call.url.pathname) ?? [];
    if (token !== this.credentials.botToken || this.revoked) return failure(401, 'Unauthorized');
    if (download)
      return this.files.has(method) ? { body: this.files.get(method) } : failure(404, 'Not Found');
    const { fields, files } = await readForm(call);
    switch (method) {
      case 'getMe':
        return ok(this.bot);
      case 'getWebhookInfo':
        return ok({ url: this.webhookUrl, pending_update_count: this.updates.length });
      case 'getUpdates':
        return this.getUpdates(fields, call);
      case 'getFile': {
        const size = this.files.get(fields.file_id)?.length;
        if (size === undefined) throw badRequest('invalid file_id');
        if (size > 20 * 2 ** 20) throw badRequest('file is too big');
        return ok({ file_id: fields.file_id, file_size: size, file_path: fields.file_id });
      }
      case 'sendMessage':
        return this.post(fields, this.content(fields));
      case 'sendDocument':
        return this.post(fields, { ...NO_CONTENT, file: files[fields.document.replace('attach://', '')] });
      case 'editMessageText': {
        const message = this.find(fields, 'edit');
        if (this.sources.get(message) === this.source(fields)) throw badRequest('message is not modified');
        this.revise(message, this.content(fields));
        this.sources.set(message, this.source(fields));
        return ok(this.envelope(message, message.messageId));
      }
      case 'deleteMessage':
        this.erase(this.find(fields, 'delete'));
        return ok(true);
      case 'sendChatAction':
        this.typing.push(this.place(fields));
        return ok(true);
      case 'answerCallbackQuery':
        if (!this.openPresses.delete(fields.callback_query_id)) {
          throw badRequest('query is too old and response timeout expired or query ID is invalid');
        }
        if (fields.text.length > 200) throw badRequest('MESSAGE_TOO_LONG');
        this.pressAnswers.push(fields.text);
        return ok(true);
      default:
        return failure(404, 'Not Found');
    }
  }

  private async getUpdates({ offset = 0, limit = 100, timeout = 0 }, call: Call) {
    if (this.webhookUrl) return failure(409, "Conflict: can't use getUpdates method while webhook is active");
    this.wakePoll?.(true);
    this.updates = this.updates.filter((update) => update.update_id >= offset);
    if (this.updates.length === 0 && timeout > 0) {
      const woken = Promise.withResolvers<boolean>();
      this.wakePoll = woken.resolve;
      const timer = setTimeout(() => woken.resolve(false), timeout * 1000);
      this.polls++;
      const conflict = await Promise.race([woken.promise, call.closed]);
      this.polls--;
      clearTimeout(timer);
      if (conflict) return failure(409, 'Conflict: terminated by other getUpdates request');
    }
    return ok(this.updates.slice(0, limit));
  }

  private push(update: object) {
    this.lastUpdate = update;
    this.updates.push({ ...update, update_id: this.nextUpdateId++ });
    this.wakePoll?.(false);
  }

  private post(fields: any, content: Content) {
    const place = this.place(fields);
    return this.posting(() => {
      const message = this.envelope(place);
      this.sources.set(
        this.record({ ...place, messageId: String(message.message_id) }, content),
        this.source(fields),
      );
      return ok({ ...message, from: this.bot });
    });
  }

  private source(fields: any) {
    return JSON.stringify([fields.text, fields.reply_markup]);
  }

  private content(fields: any): Content {
    if (fields.parse_mode !== 'HTML') throw badRequest('the emulator reads only the HTML parse mode');
    const content = readTelegramHtml(fields.text);
    const keys: any[] = fields.reply_markup?.inline_keyboard.flat() ?? [];
    if (keys.some((key) => Buffer.byteLength(key.callback_data) > 64))
      throw badRequest('BUTTON_DATA_INVALID');
    const buttons = keys.map((key) => ({ label: key.text, value: key.callback_data }));
    return {
      ...content,
      buttons,
      previews: fields.link_preview_options?.is_disabled ? [] : content.links.slice(0, 1),
    };
  }

  private place(fields: any): Place {
    const chat = String(fields.chat_id);
    const thread = fields.message_thread_id?.toString();
    if (chat !== this.group.chat && !PEOPLE.some((person) => this.userId(person) === chat))
      throw badRequest('chat not found');
    if (thread && !this.topics.has(thread)) throw badRequest('message thread not found');
    return { chat, thread };
  }

  private find(fields: any, verb: string) {
    const message = this.delivered(this.place(fields)).find(
      (sent) => sent.messageId === String(fields.message_id),
    );
    if (!message) throw badRequest(`message to ${verb} not found`);
    return message;
  }

  private user(person: Person) {
    return { id: Number(this.userId(person)), is_bot: person === 'other-bot', first_name: person };
  }

  private envelope({ chat, thread }: Place, id = String(this.nextMessageId++)) {
    return {
      message_id: Number(id),
      date: Math.floor(Date.now() / 1000),
      chat: { id: Number(chat), type: chat === this.group.chat ? 'supergroup' : 'private' },
      ...(thread && { message_thread_id: Number(thread), is_topic_message: true }),
    };
  }
}
