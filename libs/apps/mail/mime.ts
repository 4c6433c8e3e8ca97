import type { Address, Email } from 'postal-mime';
import { htmlText } from '../extract-text.ts';
import type { MailSummary, OutgoingMail } from './mailbox.ts';

const MAX_HEADER_CHARACTERS = 2000;

export async function parseMail(raw: Buffer): Promise<Email> {
  const { default: PostalMime } = await import('postal-mime');
  return PostalMime.parse(raw);
}

export async function composeMail(
  mail: OutgoingMail & { from?: { name: string; address: string }; messageId?: string },
  bcc: 'keep' | 'hide',
): Promise<Buffer> {
  const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
  const message = new MailComposer({
    ...mail,
    newline: 'win',
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  message.keepBcc = bcc === 'keep';
  return message.build();
}

export async function bodyText({ text, html }: Email): Promise<string> {
  if (text?.trim() || !html) return text?.trim() ?? '';
  return (await htmlText(html)) ?? html;
}

function mailboxes(addresses: (Address | undefined)[] = []): { name: string; address: string }[] {
  return addresses.flatMap((entry) => (entry ? (entry.group ?? [entry]) : []));
}

/** Names are quoted, so that a name that looks like an address cannot pass for one. */
export function showAddresses(addresses?: (Address | undefined)[]): string {
  const shown = mailboxes(addresses).map(({ name, address }) =>
    name ? `${JSON.stringify(name)} <${address}>` : address,
  );
  return shorten(shown.join(', '));
}

export function shorten(header = ''): string {
  return header.length > MAX_HEADER_CHARACTERS
    ? `${header.slice(0, MAX_HEADER_CHARACTERS).toWellFormed()}…`
    : header;
}

export function headline(mail: Email): Pick<MailSummary, 'from' | 'to' | 'subject'> {
  return { from: showAddresses([mail.from]), to: showAddresses(mail.to), subject: shorten(mail.subject) };
}

/** The message ids that a reply to this mail refers to, the conversation's first one first. */
export function ancestry({ references, inReplyTo, messageId }: Email): string[] {
  return `${references ?? inReplyTo ?? ''} ${messageId ?? ''}`.match(/<[!-;=?-~]{1,900}>/g) ?? [];
}

/** A stranger can earn an out-of-office reply, or forge mail that a provider files as sent. Neither counts. */
export function wasWrittenTo(mail: Email, address: string): boolean {
  const automatic = mail.headers.some(
    ({ key, value }) => key === 'auto-submitted' && value.toLowerCase() !== 'no',
  );
  if (automatic || mail.deliveredTo) return false;
  const recipients = mailboxes([...(mail.to ?? []), ...(mail.cc ?? []), ...(mail.bcc ?? [])]);
  return recipients.some((recipient) => recipient.address.toLowerCase() === address.toLowerCase());
}
