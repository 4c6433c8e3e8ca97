import { randomUUID } from 'node:crypto';
import { forbidden, invalid, RoostError, tooLarge, unavailable } from '#errors';
import type { Guard } from '#net';
import { type Mailbox, MAX_MESSAGE_BYTES, type OutgoingMail } from '../mail/mailbox.ts';
import { composeMail } from '../mail/mime.ts';
import { outcomeUnknown } from '../results.ts';
import { accepted, ImapConnection, messageId } from './connection.ts';
import { threadOf } from './lookups.ts';
import type { MailAccount } from './settings.ts';
import { submit } from './smtp.ts';

const BY_UID = { uid: true };
// Providers empty the first two, and the sent mail decides who needs no approval.
const PROTECTED_USES = new Set(['\\Trash', '\\Junk', '\\Sent']);

export class ImapMailbox implements Mailbox {
  readonly #account: MailAccount;
  readonly #guard: Guard;
  readonly #signal: AbortSignal;
  #imap: Promise<ImapConnection> | undefined;
  #changing = false;

  constructor(account: MailAccount, guard: Guard, signal: AbortSignal) {
    this.#account = account;
    this.#guard = guard;
    this.#signal = signal;
  }

  imap(): Promise<ImapConnection> {
    return (this.#imap ??= ImapConnection.open(this.#account, this.#guard, this.#signal));
  }

  /** Does one piece of work, and closes the connection. */
  async use<T>(work: (mailbox: this) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } catch (error) {
      throw this.#explain(error, await this.#opened());
    } finally {
      (await this.#opened())?.client.close();
    }
  }

  async source(id: string): Promise<{ raw: Buffer }> {
    const imap = await this.imap();
    const { uid } = await imap.locate(id);
    const { size = 0 } = accepted(
      await imap.client.fetchOne(uid, { size: true }, BY_UID),
      'give that message',
    );
    if (size > MAX_MESSAGE_BYTES) {
      throw tooLarge(
        'file_too_large',
        `That message is larger than ${MAX_MESSAGE_BYTES / 1e6} MB.`,
        'Ask the owner to open it.',
      );
    }
    return { raw: await this.#fetch(uid, 'source') };
  }

  async headers(id: string): Promise<{ raw: Buffer }> {
    const { uid } = await (await this.imap()).locate(id);
    return { raw: await this.#fetch(uid, 'headers') };
  }

  async thread(id: string): Promise<string[]> {
    return threadOf(await this.imap(), id);
  }

  async saveDraft(mail: OutgoingMail): Promise<object> {
    const imap = await this.imap();
    const raw = await composeMail(this.#signed(mail), 'keep');
    this.#changing = true;
    const saved = accepted(
      await imap.client.append(await imap.ensure('Drafts'), raw, ['\\Draft', '\\Seen']),
      'save the draft',
    );
    const { destination: path, uid, uidValidity } = saved;
    return { saved: true, id: uid && uidValidity ? messageId({ path, uidValidity }, uid) : undefined };
  }

  async send(mail: OutgoingMail): Promise<object> {
    const signed = this.#signed(mail);
    const message = { to: [...mail.to, ...mail.cc, ...mail.bcc], raw: await composeMail(signed, 'hide') };
    const refused = await submit(this.#account, this.#guard, this.#signal, message);
    // The mail has gone, so nothing from here on may look like a failure to send.
    const warning = await this.#fileAsSent(signed).catch(
      () => 'No copy could be saved in the Sent folder. Do not send it again.',
    );
    return { sent: true, refused_recipients: refused.length > 0 ? refused : undefined, warning };
  }

  async label(ids: string[], add: string[], remove: string[]): Promise<void> {
    const changes = [
      ...add.map((name) => flagChange(name, true)),
      ...remove.map((name) => flagChange(name, false)),
    ];
    const imap = await this.imap();
    for (const id of ids) {
      const { uid } = await imap.locate(id, 'write');
      this.#changing = true;
      for (const { flag, set } of changes) {
        const done = await imap.client[set ? 'messageFlagsAdd' : 'messageFlagsRemove']([uid], [flag], BY_UID);
        if (!done)
          throw unavailable(
            'imap_refused',
            `This mail server does not keep the label ${flag}.`,
            'Use move_mail and a folder.',
          );
      }
    }
  }

  async archive(ids: string[]): Promise<object> {
    return this.#moveTo(ids, await (await this.imap()).ensure('Archive'));
  }

  async move(ids: string[], name: string): Promise<object> {
    const { path, specialUse = '' } = await (await this.imap()).require(name);
    if (PROTECTED_USES.has(specialUse))
      throw forbidden('protected_folder', `Mail cannot be moved to ${path}.`, 'Archive it instead.');
    return this.#moveTo(ids, path);
  }

  async #moveTo(ids: string[], path: string): Promise<object> {
    const imap = await this.imap();
    if (!['MOVE', 'UIDPLUS', 'IMAP4rev2'].some((name) => imap.client.capabilities.has(name))) {
      throw unavailable(
        'imap_refused',
        'This server cannot move a message without erasing others that are marked as deleted.',
        'Use a label.',
      );
    }
    // A wrong id must fail the call before anything has moved and changed its id.
    for (const id of ids) await imap.locate(id);
    this.#changing = true;
    const moved = [];
    for (const id of new Set(ids)) {
      const { uid } = await imap.locate(id, 'write');
      const { uidMap, uidValidity } = accepted(
        await imap.client.messageMove([uid], path, BY_UID),
        `move ${id}`,
      );
      const newUid = uidMap?.get(uid);
      moved.push({
        was: id,
        id: newUid && uidValidity ? messageId({ path, uidValidity }, newUid) : undefined,
      });
    }
    return { folder: path, moved };
  }

  async #opened(): Promise<ImapConnection | undefined> {
    return this.#imap?.catch(() => undefined);
  }

  /** imapflow answers `false` for some commands and throws for others, whether they were refused or cut off. */
  #explain(error: unknown, imap: ImapConnection | undefined): unknown {
    if (!imap || (error instanceof RoostError && error.code !== 'imap_refused')) return error;
    if (!imap.client.usable) {
      const lost = `The connection to ${this.#account.imap.host} was lost.`;
      return this.#changing ? outcomeUnknown(lost) : unavailable('connection_lost', lost, 'Try again.');
    }
    const { responseStatus, responseText = '' } = error as { responseStatus?: string; responseText?: string };
    if (!responseStatus) return error;
    const message = `The mail server refused: ${responseText.slice(0, 300)}`;
    return unavailable('imap_refused', message, 'Check that the mailbox is not full, and try again.');
  }

  async #fetch(uid: number, part: 'source' | 'headers'): Promise<Buffer> {
    const message = await (await this.imap()).client.fetchOne(uid, { [part]: true }, BY_UID);
    return accepted(message && message[part], 'give that message');
  }

  #signed(mail: OutgoingMail): Parameters<typeof composeMail>[0] & { messageId: string } {
    const { address, name = '' } = this.#account;
    return { ...mail, from: { name, address }, messageId: `<${randomUUID()}@${address.split('@')[1]}>` };
  }

  async #fileAsSent(mail: OutgoingMail & { messageId: string }): Promise<undefined> {
    if (this.#account.filesSentMail) return;
    const imap = await this.imap();
    const { path } = await imap.select(await imap.ensure('Sent'), 'write');
    if ((await imap.search({ header: { 'message-id': mail.messageId } })).length > 0) return;
    accepted(await imap.client.append(path, await composeMail(mail, 'keep'), ['\\Seen']), 'save a copy');
  }
}

/** Labels are IMAP keywords. No system flag but these two can be named, so `\Deleted` cannot. */
function flagChange(label: string, add: boolean): { flag: string; set: boolean } {
  if (label.toUpperCase() === 'UNREAD') return { flag: '\\Seen', set: !add };
  if (label.toUpperCase() === 'STARRED') return { flag: '\\Flagged', set: add };
  if (/^[\w./-]+$/.test(label)) return { flag: label, set: add };
  throw invalid(
    'invalid_label',
    `"${label}" cannot be a label on an IMAP server.`,
    'Use English letters, digits, hyphens and underscores.',
  );
}
