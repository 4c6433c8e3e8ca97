import { type MailCursor, readCursor, writeCursor } from '../mail/cursor.ts';
import { type MailSummary, NEW_MAIL_BATCH, type NewMail } from '../mail/mailbox.ts';
import { type GmailMailbox, ME } from './gmail-mailbox.ts';
import { unlessMissing } from './transport.ts';

export async function newGmailSince(mailbox: GmailMailbox, text?: string): Promise<NewMail> {
  if (text === undefined) return { cursor: await presentCursor(mailbox), messages: [] };
  const cursor = readCursor(text);
  const found = await readHistory(mailbox, cursor).catch(unlessMissing);
  if (found) return { cursor: writeCursor(found.cursor), messages: await received(mailbox, found.ids) };

  // Gmail keeps history for about a week, and answers 404 after that.
  const present = await presentCursor(mailbox);
  const { ids } = await mailbox.search(`in:inbox after:${Math.floor(cursor.time / 1000)}`, NEW_MAIL_BATCH);
  return { cursor: present, messages: await received(mailbox, ids.toReversed()), resynced: true };
}

async function presentCursor(mailbox: GmailMailbox): Promise<string> {
  const time = Date.now();
  const { data } = await mailbox.users.getProfile(ME);
  return writeCursor({ position: String(data.historyId), time });
}

async function readHistory(
  mailbox: GmailMailbox,
  from: MailCursor,
): Promise<{ cursor: MailCursor; ids: string[] }> {
  const time = Date.now();
  const ids = new Set<string>();
  let pageToken: string | undefined;
  for (;;) {
    const { data } = await mailbox.users.history.list({
      ...ME,
      startHistoryId: from.position,
      historyTypes: ['messageAdded'],
      labelId: 'INBOX',
      pageToken,
    });
    for (const record of data.history ?? []) {
      for (const { message } of record.messagesAdded ?? []) if (message?.id) ids.add(message.id);
      if (ids.size >= NEW_MAIL_BATCH)
        return { cursor: { ...from, position: String(record.id) }, ids: [...ids] };
    }
    if (!data.nextPageToken)
      return { cursor: { position: data.historyId ?? from.position, time }, ids: [...ids] };
    pageToken = data.nextPageToken;
  }
}

/** Mail that the account sent to itself is left out, or a bot could wake itself for ever. */
async function received(mailbox: GmailMailbox, ids: string[]): Promise<MailSummary[]> {
  return (await mailbox.summaries(ids)).filter(({ labels }) => !labels.includes('SENT'));
}
