import { z } from 'zod';
import { tooLarge } from '#errors';
import { toolsOn } from '../app.ts';
import { Addresses, contentOf, NewFile, OneLine } from '../inputs.ts';
import { jsonResult } from '../results.ts';
import type { Mailbox, OutgoingMail } from './mailbox.ts';
import { ancestry, parseMail } from './mime.ts';
import { MessageId } from './read-tools.ts';

const tool = toolsOn<Mailbox>();
const MAX_ATTACHED_BYTES = 3_000_000;
const MAX_REFERENCES = 20;
export const MessageIds = z.array(MessageId).min(1).max(50);
const Labels = z.array(OneLine.trim().min(1).max(200)).max(20).default([]);

const Letter = z.strictObject({
  to: Addresses.min(1),
  cc: Addresses.default([]),
  bcc: Addresses.default([]),
  text: z.string().max(500_000).describe('The body, as plain text'),
  attachments: z.array(NewFile).max(20).default([]),
});
type Letter = z.output<typeof Letter>;

// A reply names its recipients like any mail. Taken from the original, they would be the sender's choice.
const recipients = {
  who: 'Exactly the addresses in `to`, `cc` and `bcc`.',
  list: ({ to, cc, bcc }: Letter): string[] => [...to, ...cc, ...bcc],
};

async function prepare(
  mailbox: Mailbox,
  letter: Letter & { subject?: string },
  replyTo?: string,
): Promise<OutgoingMail> {
  const attachments = letter.attachments.map((file) => ({ filename: file.name, content: contentOf(file) }));
  if (attachments.reduce((sum, { content }) => sum + content.length, 0) > MAX_ATTACHED_BYTES) {
    throw tooLarge(
      'file_too_large',
      `The attachments are larger than ${MAX_ATTACHED_BYTES / 1e6} MB together.`,
      'Send a link instead.',
    );
  }
  const { to, cc, bcc, text, subject } = letter;
  const mail = { to, cc, bcc, text, subject: subject ?? '', attachments };
  if (!replyTo) return mail;

  const { raw, threadId } = await mailbox.headers(replyTo);
  const original = await parseMail(raw);
  const references = ancestry(original);
  references.splice(1, references.length - MAX_REFERENCES);
  return {
    ...mail,
    subject: subject ?? `Re: ${(original.subject ?? '').replace(/^re:\s*/i, '')}`,
    inReplyTo: original.messageId && references.at(-1),
    references,
    threadId,
  };
}

export const writeTools = [
  tool({
    name: 'create_draft',
    description: 'Save a draft for the owner to review. Nothing is sent.',
    effect: 'reversible',
    input: Letter.extend({
      subject: OneLine.optional().describe('Leave out for a reply'),
      reply_to_message_id: MessageId.optional(),
    }),
    run: async (args, mailbox) =>
      jsonResult(await mailbox.saveDraft(await prepare(mailbox, args, args.reply_to_message_id))),
  }),
  tool({
    name: 'send_mail',
    description: 'Send a new mail. To answer one, use reply.',
    effect: 'write',
    input: Letter.extend({ subject: OneLine }),
    recipients,
    run: async (args, mailbox) => jsonResult(await mailbox.send(await prepare(mailbox, args))),
  }),
  tool({
    name: 'reply',
    description:
      "Send a reply in a message's conversation. Name every recipient: none is taken from the original.",
    effect: 'write',
    input: Letter.extend({ message_id: MessageId }),
    recipients,
    run: async (args, mailbox) =>
      jsonResult(await mailbox.send(await prepare(mailbox, args, args.message_id))),
  }),
  tool({
    name: 'label_mail',
    description:
      'Add and remove labels by name; new ones are created. UNREAD and STARRED are labels too. It cannot delete mail.',
    effect: 'reversible',
    input: z.strictObject({ message_ids: MessageIds, add: Labels, remove: Labels }),
    async run({ message_ids, add, remove }, mailbox) {
      await mailbox.label(message_ids, add, remove);
      return jsonResult({ changed: message_ids.length });
    },
  }),
  tool({
    name: 'archive_mail',
    description: 'Take mail out of the inbox and keep it.',
    effect: 'reversible',
    input: z.strictObject({ message_ids: MessageIds }),
    run: async ({ message_ids }, mailbox) => jsonResult(await mailbox.archive(message_ids)),
  }),
];
