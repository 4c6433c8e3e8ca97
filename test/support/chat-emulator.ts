// What the Telegram, Slack and Discord emulators share, and the one interface through which tests drive them.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Credentials, Place, PlatformName, SentMessage } from '#chat-platforms';

export const PEOPLE = ['owner', 'colleague', 'stranger', 'other-bot'] as const;
export type Person = (typeof PEOPLE)[number];

export interface Attachment {
  name: string;
  mimeType: string;
  data: Buffer;
  voice?: boolean;
}

export interface Writing {
  text?: string;
  /** The owner, unless given. */
  from?: Person;
  /** The writer's private chat with the bot, unless given. See `group` and `startThread`. */
  in?: Place;
  /** Puts a mention of the bot before the text. */
  mention?: boolean;
  replyTo?: SentMessage;
  file?: Attachment;
}

/** A message from the bot, as people see it now. */
export interface Delivered extends SentMessage {
  /** Without markup. */
  text: string;
  codeBlocks: string[];
  links: string[];
  buttons: { label: string; value: string }[];
  file?: { name: string; data: Buffer };
  edits: number;
  /** Who was notified by a mention, and which addresses the platform would fetch for a preview, edits included. */
  pings: string[];
  previews: string[];
}

export type Content = Pick<
  Delivered,
  'text' | 'codeBlocks' | 'links' | 'buttons' | 'file' | 'pings' | 'previews'
>;
export const NO_CONTENT: Content = {
  text: '',
  codeBlocks: [],
  links: [],
  buttons: [],
  pings: [],
  previews: [],
};

/** `lost_reply` delivers the message and then cuts the connection; the others deliver nothing. */
export type Fault = 'rate_limit' | 'server_error' | 'no_access' | 'lost_reply';

export interface Call {
  method: string;
  url: URL;
  headers: IncomingMessage['headers'];
  body: Buffer;
  /** Resolves when the client goes away. */
  closed: Promise<unknown>;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: Buffer | object;
}

/** Thrown to answer early. */
export class Refusal extends Error {
  readonly reply: Reply;
  constructor(reply: Reply) {
    super('refused');
    this.reply = reply;
  }
}

export const addressesIn = (text: string) => text.match(/https?:\/\/[^\s<>]+/g) ?? [];
export const unescapeHtml = (text: string) =>
  text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&quot;', '"').replaceAll('&amp;', '&');

export abstract class ChatEmulator {
  abstract readonly name: PlatformName;
  abstract readonly credentials: Credentials;
  /** A group that the bot and everyone else is in. */
  abstract readonly group: Place;
  apiBase = '';
  /** The notes shown to people who pressed a button. */
  readonly pressAnswers: string[] = [];
  /** Where the bot showed that it was typing. Always empty on Slack. */
  readonly typing: Place[] = [];
  /** Makes the platform turn the credentials down. */
  revoked = false;

  protected readonly messages: Delivered[] = [];
  protected readonly sockets = new WebSocketServer({ noServer: true });
  private readonly faults: Fault[] = [];
  private readonly server = createServer((request, response) => void this.serve(request, response));
  private port = 0;

  abstract userId(person: Person): string;
  abstract privateChat(person?: Person): Place;
  /** A new thread or topic in the group. */
  abstract startThread(): Place;
  abstract write(writing: Writing): SentMessage;
  /** Sends the last event again, as platforms sometimes do. */
  abstract redeliver(): void;
  /** How many events the bot has not acknowledged. Discord wants that for presses only. */
  abstract get unacknowledged(): number;
  protected abstract pressButton(message: Delivered, value: string, from: Person): void;
  protected abstract answer(call: Call): Promise<Reply> | Reply;
  protected abstract faultReply(fault: 'rate_limit' | 'no_access'): Reply;
  protected accept(socket: WebSocket, _url: URL) {
    socket.close();
  }

  /** How many connections wait for events. */
  get listeners() {
    return this.sockets.clients.size;
  }

  /** Oldest first; everywhere, or in one chat and its threads, or in one thread. */
  delivered(place?: Place): Delivered[] {
    return this.messages.filter(
      (message) =>
        !place || (message.chat === place.chat && (!place.thread || message.thread === place.thread)),
    );
  }

  /** Takes a copy of a message too, to press a button that an edit has since removed. */
  press(message: Delivered, label: string, from: Person = 'owner') {
    const button = message.buttons.find((candidate) => candidate.label === label);
    if (!button) throw new Error(`The message has no button "${label}"`);
    this.pressButton(message, button.value, from);
  }

  /** Each fault strikes one of the next calls that would post a message or a file. */
  failNextSend(...faults: Fault[]) {
    this.faults.push(...faults);
  }

  /** Cuts sockets and long polls; the platform stays up. */
  dropConnections() {
    for (const socket of this.sockets.clients) socket.terminate();
    this.server.closeAllConnections();
  }

  /** Refuses connections until `recover`. People can still write. */
  async outage() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.dropConnections();
    await closed;
  }

  async recover() {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
  }

  async start() {
    this.server.on('upgrade', (request, stream, head) =>
      this.sockets.handleUpgrade(request, stream, head, (socket) => {
        socket.on('error', () => socket.terminate());
        this.accept(socket, new URL(request.url!, this.apiBase));
      }),
    );
    await this.recover();
    this.port = (this.server.address() as AddressInfo).port;
    this.apiBase = `http://127.0.0.1:${this.port}`;
    return this;
  }

  close() {
    return this.outage();
  }

  protected get socketBase() {
    return this.apiBase.replace('http', 'ws');
  }

  /** Wraps a call that posts something, so that the next fault can strike it. */
  protected posting(post: () => Reply): Reply {
    const fault = this.faults.shift();
    if (fault === 'server_error') return { status: 502, body: Buffer.from('<html>Bad Gateway</html>') };
    if (fault === 'rate_limit' || fault === 'no_access') return this.faultReply(fault);
    const reply = post();
    return fault === 'lost_reply' ? { status: 0 } : reply;
  }

  protected record(at: SentMessage, content: Content): Delivered {
    const message = { ...at, ...content, edits: 0 };
    this.messages.push(message);
    return message;
  }

  protected revise(message: Delivered, content: Content) {
    const pings = [...message.pings, ...content.pings];
    const previews = [...message.previews, ...content.previews];
    Object.assign(message, content, { pings, previews, edits: message.edits + 1 });
  }

  protected erase(message: Delivered) {
    this.messages.splice(this.messages.indexOf(message), 1);
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const closed = new Promise((resolve) => response.once('close', resolve));
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    let reply: Reply;
    try {
      const url = new URL(request.url!, this.apiBase);
      reply = await this.answer({ method: request.method!, url, headers: request.headers, body, closed });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply = error.reply;
    }
    if (reply.status === 0) return void response.destroy();
    const json = reply.body && !Buffer.isBuffer(reply.body);
    // Without keep-alive, a call during an outage is always refused, rather than sometimes cut.
    response.writeHead(reply.status ?? 200, {
      connection: 'close',
      'content-type': json ? 'application/json' : 'application/octet-stream',
      ...reply.headers,
    });
    response.end(json ? JSON.stringify(reply.body) : reply.body);
  }
}
