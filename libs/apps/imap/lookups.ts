import type { FetchMessageObject, MailboxObject } from 'imapflow';
import type { Email } from 'postal-mime';
import { readCursor, writeCursor } from '../mail/cursor.ts';
import { type MailSummary, NEW_MAIL_BATCH, type NewMail } from '../mail/mailbox.ts';
import { ancestry, headline, parseMail, wasWrittenTo } from '../mail/mime.ts';
import { type ImapConnection, messageId } from './connection.ts';

const HEADERS = [
  'from',
  'to',
  'cc',
  'bcc',
  'subject',
  'message-id',
  'in-reply-to',
  'references',
  'auto-submitted',
  'delivered-to',
];
const MAX_THREAD = 200;
const DAY_MS = 86_400_000;

interface Head extends FetchMessageObject {
  mail: Email;
  arrived: Date;
}

async function heads(imap: ImapConnection, uids: number[]): Promise<Head[]> {
  if (uids.length === 0) return [];
  const messages = await imap.client.fetchAll(
    uids,
    { headers: HEADERS, flags: true, internalDate: true },
    { uid: true },
  );
  return Promise.all(
    messages
      .toSorted((a, b) => a.uid - b.uid)
      .map(async (message) => ({
        ...message,
        mail: await parseMail(message.headers ?? Buffer.alloc(0)),
        arrived: new Date(message.internalDate ?? 0),
      })),
  );
}

export async function summaries(
  imap: ImapConnection,
  folder: MailboxObject,
  uids: number[],
): Promise<MailSummary[]> {
  return (await heads(imap, uids)).map((head) => summaryOf(folder, head));
}

function summaryOf(folder: MailboxObject, { uid, mail, arrived, flags = new Set() }: Head): MailSummary {
  return {
    id: messageId(folder, uid),
    ...headline(mail),
    date: arrived.toISOString(),
    labels: [
      ...(flags.has('\\Seen') ? [] : ['UNREAD']),
      ...(flags.has('\\Flagged') ? ['STARRED'] : []),
      ...[...flags].filter((flag) => !/^[\\$]/.test(flag)),
    ],
  };
}

/** IMAP has no conversations across folders, so this follows the headers through the usual ones. */
export async function threadOf(imap: ImapConnection, id: string): Promise<string[]> {
  const { folder, uid } = await imap.locate(id);
  const [own] = await heads(imap, [uid]);
  const root = own && ancestry(own.mail)[0];
  if (!root) return [id];

  const related = {
    or: ['message-id', 'references', 'in-reply-to'].map((name) => ({ header: { [name]: root } })),
  };
  const found = new Map([
    [own.mail.messageId ?? id, { id, time: own.arrived.getTime(), depth: ancestry(own.mail).length }],
  ]);
  for (const path of new Set([
    folder.path,
    'INBOX',
    await imap.special('Sent'),
    await imap.special('Archive'),
  ])) {
    if (!path) continue;
    const selected = await imap.select(path);
    for (const head of await heads(imap, (await imap.search(related)).slice(-MAX_THREAD))) {
      const entry = {
        id: messageId(selected, head.uid),
        time: head.arrived.getTime(),
        depth: ancestry(head.mail).length,
      };
      found.set(head.mail.messageId ?? entry.id, found.get(head.mail.messageId ?? entry.id) ?? entry);
    }
  }
  return [...found.values()].sort((a, b) => a.time - b.time || a.depth - b.depth).map((entry) => entry.id);
}

/** IMAP searches for substrings, so the headers have the last word. */
export async function hasWrittenTo(imap: ImapConnection, address: string): Promise<boolean> {
  const sent = await imap.special('Sent');
  if (!sent) return false;
  await imap.select(sent);
  const uids = await imap.search({ or: [{ to: address }, { cc: address }, { bcc: address }] });
  return (await heads(imap, uids.slice(-100))).some(({ mail }) => wasWrittenTo(mail, address));
}

export async function newMailSince(
  imap: ImapConnection,
  ownAddress: string,
  text?: string,
): Promise<NewMail> {
  const now = Date.now();
  const inbox = await imap.select('INBOX');
  const at = (uid: number, time = now): string =>
    writeCursor({ position: `${inbox.uidValidity}.${uid}`, time });
  const newest = async (): Promise<number> =>
    inbox.exists > 0 ? ((await imap.search({ uid: '*' })).at(-1) ?? 0) : 0;
  // The account's own mail is left out, or a bot could wake itself for ever.
  const received = async (uids: number[]): Promise<MailSummary[]> =>
    (await heads(imap, uids))
      .filter(({ mail }) => mail.from?.address?.toLowerCase() !== ownAddress.toLowerCase())
      .map((head) => summaryOf(inbox, head));
  if (text === undefined) return { cursor: at(await newest()), messages: [] };

  const { position, time } = readCursor(text);
  const [validity, last = 0] = position.split('.').map(Number);
  if (validity === Number(inbox.uidValidity)) {
    // A range that ends in * always holds the newest message, however old.
    const waiting =
      inbox.exists > 0 ? (await imap.search({ uid: `${last + 1}:*` })).filter((uid) => uid > last) : [];
    const batch = waiting.slice(0, NEW_MAIL_BATCH);
    return {
      cursor: at(batch.at(-1) ?? last, batch.length < waiting.length ? time : now),
      messages: await received(batch),
    };
  }

  // The folder was renumbered. SINCE knows only days, in the server's zone, and arrival times only seconds.
  const end = await newest();
  const recent = (await imap.search({ since: new Date(time - DAY_MS) })).filter((uid) => uid <= end);
  const messages = (await received(recent.slice(-NEW_MAIL_BATCH))).filter(
    ({ date }) => Date.parse(date) > time - 1000,
  );
  return { cursor: at(end), messages, resynced: true };
}
