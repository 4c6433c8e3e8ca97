import type { App } from '../app.ts';

export const MAX_MESSAGE_BYTES = 36_000_000;
/** One look for new mail returns about this many; the next look returns the rest. */
export const NEW_MAIL_BATCH = 50;

export interface MailSummary {
  id: string;
  from: string;
  to: string;
  subject: string;
  /** When it arrived, in UTC. */
  date: string;
  labels: string[];
  snippet?: string;
}

export interface NewMail {
  cursor: string;
  /** Oldest first. Their content is a stranger's text. */
  messages: MailSummary[];
  /** The server no longer knew the cursor, so these were found by time: some may repeat, or be missing. */
  resynced?: true;
}

export interface OutgoingMail {
  to: string[];
  cc: string[];
  bcc: string[];
  subject: string;
  text: string;
  attachments: { filename: string; content: Buffer }[];
  inReplyTo?: string;
  references?: string[];
  threadId?: string;
}

/** What the shared mail tools need from Gmail or from IMAP. */
export interface Mailbox {
  source(id: string): Promise<{ raw: Buffer; threadId?: string }>;
  headers(id: string): Promise<{ raw: Buffer; threadId?: string }>;
  /** The ids of the conversation that holds this message, oldest first. */
  thread(id: string): Promise<string[]>;
  saveDraft(mail: OutgoingMail): Promise<object>;
  send(mail: OutgoingMail): Promise<object>;
  label(ids: string[], add: string[], remove: string[]): Promise<void>;
  archive(ids: string[]): Promise<object>;
}

export interface MailApp extends App {
  /** Whether the sent mail has a message, other than an automatic reply, to exactly this address. */
  hasWrittenTo(address: string): Promise<boolean>;
  /** What reached the inbox since the cursor. Without one, it gives only a cursor. */
  newMailSince(cursor?: string): Promise<NewMail>;
}
