import type { gmail_v1 } from '@googleapis/gmail';
import pLimit from 'p-limit';
import { forbidden } from '#errors';
import type { Mailbox, MailSummary, OutgoingMail } from '../mail/mailbox.ts';
import { composeMail, headline, parseMail, wasWrittenTo } from '../mail/mime.ts';
import { unlessMissing } from './transport.ts';

export const ME = { userId: 'me' };
// Gmail limits concurrent requests for one mailbox.
const AT_ONCE = 5;
// Trash and spam are erased after 30 days, and the sent mail decides who needs no approval.
const PROTECTED_LABELS = new Set(['TRASH', 'SPAM', 'SENT', 'DRAFT']);
const ASKS_FOR_SPAM_OR_TRASH = /(^|[\s({])(in|label):(spam|trash|anywhere)\b/i;

function headerBlock({ payload }: gmail_v1.Schema$Message): Buffer {
  const lines = (payload?.headers ?? []).map(
    ({ name, value }) => `${name}: ${value?.replace(/[\r\n]+/g, ' ')}\r\n`,
  );
  return Buffer.from(`${lines.join('')}\r\n`);
}

export class GmailMailbox implements Mailbox {
  readonly users: gmail_v1.Resource$Users;

  constructor(gmail: gmail_v1.Gmail) {
    this.users = gmail.users;
  }

  async search(q: string, maxResults: number, pageToken?: string): Promise<{ ids: string[]; next?: string }> {
    const includeSpamTrash = ASKS_FOR_SPAM_OR_TRASH.test(q) || undefined;
    const { data } = await this.users.messages.list({ ...ME, q, maxResults, pageToken, includeSpamTrash });
    return {
      ids: (data.messages ?? []).flatMap(({ id }) => id ?? []),
      next: data.nextPageToken ?? undefined,
    };
  }

  /** Leaves out messages that were deleted since they were listed. */
  async summaries(ids: string[]): Promise<MailSummary[]> {
    if (ids.length === 0) return [];
    const names = new Map((await this.labels()).map(({ id, name }) => [id, name]));
    const { convert } = await import('html-to-text');
    const found = await pLimit(AT_ONCE).map(ids, async (id) => {
      const message = await this.#get(id, 'metadata').catch(unlessMissing);
      if (!message) return [];
      return {
        id,
        ...headline(await parseMail(headerBlock(message))),
        date: new Date(Number(message.internalDate)).toISOString(),
        labels: (message.labelIds ?? []).map((label) => names.get(label) ?? label),
        // Snippets come with HTML entities.
        snippet: convert(message.snippet ?? '', { wordwrap: false }),
      };
    });
    return found.flat();
  }

  async labels(): Promise<{ id: string; name: string }[]> {
    const { data } = await this.users.labels.list(ME);
    return (data.labels ?? []).flatMap(({ id, name }) => (id && name ? { id, name } : []));
  }

  async source(id: string): Promise<{ raw: Buffer }> {
    return { raw: Buffer.from((await this.#get(id, 'raw')).raw ?? '', 'base64url') };
  }

  async headers(id: string): Promise<{ raw: Buffer; threadId?: string }> {
    const message = await this.#get(id, 'metadata');
    return { raw: headerBlock(message), threadId: message.threadId ?? undefined };
  }

  async thread(id: string): Promise<string[]> {
    const { data } = await this.users.threads.get({ ...ME, id: await this.#threadId(id), format: 'minimal' });
    const sent = (data.messages ?? []).filter(
      (message) => message.id === id || !message.labelIds?.includes('DRAFT'),
    );
    return sent.flatMap((message) => message.id ?? []);
  }

  async saveDraft(mail: OutgoingMail): Promise<object> {
    const { data } = await this.users.drafts.create({ ...ME, requestBody: { message: await encode(mail) } });
    return { saved: true, id: data.message?.id };
  }

  async send(mail: OutgoingMail): Promise<object> {
    const { data } = await this.users.messages.send({ ...ME, requestBody: await encode(mail) });
    return { sent: true, id: data.id };
  }

  async label(ids: string[], add: string[], remove: string[]): Promise<void> {
    const known = new Map((await this.labels()).map(({ id, name }) => [name.toLowerCase(), id]));
    const refused = add.find((name) => PROTECTED_LABELS.has(name.toUpperCase()));
    if (refused)
      throw forbidden('protected_label', `Mail cannot be labelled ${refused}.`, 'Archive it instead.');
    for (const name of add) {
      if (known.has(name.toLowerCase())) continue;
      const { data } = await this.users.labels.create({ ...ME, requestBody: { name } });
      known.set(name.toLowerCase(), data.id ?? name);
    }
    const idsOf = (names: string[]): string[] => names.flatMap((name) => known.get(name.toLowerCase()) ?? []);
    const change = { addLabelIds: idsOf(add), removeLabelIds: idsOf(remove) };
    if (change.addLabelIds.length + change.removeLabelIds.length === 0) return;
    await this.users.messages.batchModify({ ...ME, requestBody: { ids, ...change } });
  }

  /** Whole conversations, because one stays in the inbox while any of its messages does. */
  async archive(ids: string[]): Promise<object> {
    const threads = new Set(await pLimit(AT_ONCE).map(ids, (id) => this.#threadId(id)));
    await pLimit(AT_ONCE).map(threads, (id) =>
      this.users.threads.modify({ ...ME, id, requestBody: { removeLabelIds: ['INBOX'] } }),
    );
    return { archived_conversations: threads.size, undo: 'Add the label INBOX.' };
  }

  /** Gmail's search also matches parts of addresses and names, so the headers have the last word. */
  async hasWrittenTo(address: string): Promise<boolean> {
    for (const field of ['to', 'cc', 'bcc']) {
      for (const id of (await this.search(`in:sent ${field}:${address}`, 20)).ids) {
        if (wasWrittenTo(await parseMail((await this.headers(id)).raw), address)) return true;
      }
    }
    return false;
  }

  async #threadId(id: string): Promise<string> {
    return (await this.#get(id, 'minimal')).threadId ?? id;
  }

  async #get(id: string, format: string): Promise<gmail_v1.Schema$Message> {
    return (await this.users.messages.get({ ...ME, id, format })).data;
  }
}

/** Gmail adds the sender, reads the recipients from the headers, and removes Bcc on the way. */
async function encode(mail: OutgoingMail): Promise<gmail_v1.Schema$Message> {
  return { raw: (await composeMail(mail, 'keep')).toString('base64url'), threadId: mail.threadId };
}
