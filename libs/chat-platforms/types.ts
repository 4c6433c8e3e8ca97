import type { Guard } from '#net';
import type { ChatError } from './chat-error.ts';

export type PlatformName = 'telegram' | 'slack' | 'discord';

/** Keyed by the `key` of each field in the platform's set-up guide. */
export type Credentials = Record<string, string>;

export type Network = Pick<Guard, 'connect' | 'connectTls'>;

export interface PlatformOptions {
  /** Makes every connection, so that a company proxy and its authority apply. */
  network?: Network;
  /** Replaces the platform's API address. The operator's or a test's choice, never a customer's. */
  apiBase?: string;
  /** The first wait after a failure while listening. Later waits grow from it. */
  retryDelayMs?: number;
}

/** Where a conversation takes place. An answer goes to the place of the event that it answers. */
export interface Place {
  chat: string;
  /** A Telegram topic, or a Slack or Discord thread. */
  thread?: string;
}

export interface SentMessage extends Place {
  messageId: string;
}

export interface Sender {
  id: string;
  /** Chosen by the sender: for display only. */
  name: string;
}

export interface IncomingFile {
  kind: 'file' | 'image' | 'voice';
  /** Chosen by the sender: never use it as a path. */
  name: string;
  mimeType: string;
  size?: number;
  /** What `download` needs. */
  ref: string;
}

interface EventBase extends SentMessage {
  /** Unique within the account, and the same however often and by whichever way it arrives. A press's starts with `press:`. */
  id: string;
  sender: Sender;
  private: boolean;
}

export interface ChatMessage extends EventBase {
  type: 'message';
  /** A group's name, where the platform gives one. */
  chatName?: string;
  /** Written in private, or mentions the bot, or replies to it. */
  addressed: boolean;
  /** Without the mention of the bot. */
  text: string;
  files: IncomingFile[];
  /** An ISO time, by the platform's clock. */
  sentAt: string;
}

export interface ButtonPress extends EventBase {
  type: 'button';
  /** Comes from the sender's client: check that this sender may choose it. */
  value: string;
  /** What `answerPress` needs. A short-lived secret on Discord: keep it out of logs. */
  ref: string;
}

/** Plain JSON, so it can be stored as it is. */
export type ChatEvent = ChatMessage | ButtonPress;

export type ListenStatus =
  | { state: 'connected' }
  /** `blocked` needs its owner to act; both are tried again for ever. */
  | { state: 'retrying' | 'blocked'; error: ChatError };

export interface ListenOptions {
  /** The last value given to `onCursor`. */
  cursor?: string | null;
  /** Stores the event. Called again until it resolves, and only then is the platform told. */
  onEvent(event: ChatEvent): Promise<void> | void;
  onCursor(cursor: string): Promise<void> | void;
  /** Called when the status changes. */
  onStatus?(status: ListenStatus): Promise<void> | void;
  /** The places whose history is read after a gap, so that what was written there reaches `onEvent`. */
  chats?(): Promise<Place[]> | Place[];
  signal: AbortSignal;
}

/** A run of text in one style. */
export interface Span {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  href?: string;
}

export interface Block {
  kind: 'text' | 'quote' | 'code';
  language?: string;
  spans: Span[];
}

/** One message's worth of text for the platform that rendered it. Plain JSON, for an outbox to store. */
export interface Chunk {
  version: 1;
  blocks: Block[];
  /** Without formatting. */
  text: string;
  /** False if `edit` would show its links unclickable. To finish a streamed draft, `send` it and `remove` the draft. */
  editable: boolean;
}

export interface Button {
  label: string;
  value: string;
  style?: 'primary' | 'danger';
}

export interface SendOptions extends Place {
  buttons?: Button[];
  /** Names this message, such as by its outbox row. Discord drops a repeat that comes within a few minutes. */
  key?: string;
}

export interface OutgoingFile {
  name: string;
  data: Uint8Array;
}

export interface BotIdentity {
  id: string;
  name: string;
  /** Opens a chat with the bot, or on Discord adds it to a server. */
  link: string;
}

export interface PlatformLimits {
  /** The least time between streamed edits of one message. */
  editIntervalMs: number;
  /** How often to repeat `typing` to keep it showing. */
  typingIntervalMs: number;
  maxUploadBytes: number;
}

/** One bot account. Every call to the platform is made once, and fails only with a `ChatError`. */
export interface ChatPlatform {
  readonly name: PlatformName;
  readonly limits: PlatformLimits;
  /** Sends no message and does not disturb a listener. */
  check(): Promise<BotIdentity>;
  /** Resolves once `signal` has aborted and no callback is running. */
  listen(options: ListenOptions): Promise<void>;
  /** What people wrote after `since`, there and in the other chats that the bot can list, oldest first. Empty on Telegram. */
  catchUp(chats: Place[], since: Date, signal?: AbortSignal): Promise<ChatMessage[]>;
  download(file: IncomingFile, maxBytes: number): Promise<Buffer>;
  /** No chunks for blank text. */
  render(markdown: string): Chunk[];
  send(chunk: Chunk, to: SendOptions): Promise<SentMessage>;
  /** Replaces the text and the buttons: without `buttons`, the message has none. */
  edit(message: SentMessage, chunk: Chunk, buttons?: Button[]): Promise<void>;
  remove(message: SentMessage): Promise<void>;
  /** The result identifies the upload; it cannot be edited or removed. */
  sendFile(file: OutgoingFile, to: Omit<SendOptions, 'buttons'>): Promise<SentMessage>;
  typing(place: Place): Promise<void>;
  /** A short note that only the person who pressed sees. */
  answerPress(press: ButtonPress, note: string): Promise<void>;
}
