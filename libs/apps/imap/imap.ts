import { z } from 'zod';
import type { Guard } from '#net';
import { type AppTool, callDeadline, createApp, type Session, toolsOn } from '../app.ts';
import { Address, OneLine, PageSize } from '../inputs.ts';
import type { MailApp } from '../mail/mailbox.ts';
import { readTools } from '../mail/read-tools.ts';
import { MessageIds, writeTools } from '../mail/write-tools.ts';
import { jsonResult } from '../results.ts';
import { ImapMailbox } from './imap-mailbox.ts';
import { hasWrittenTo, newMailSince, summaries } from './lookups.ts';
import type { MailAccount } from './settings.ts';
import { submit } from './smtp.ts';

export interface ImapApp extends MailApp {
  /** Signs in to both servers and sends nothing. Throws a RoostError that names the server, the cause and the fix. */
  check(): Promise<void>;
}

const tool = toolsOn<ImapMailbox>();
const Words = OneLine.optional();
const Day = z.iso.date().optional();

export const imapTools: AppTool<ImapMailbox>[] = [
  tool({
    name: 'search_mail',
    description: 'Find mail in one folder, newest first. Every condition that is given must hold.',
    effect: 'read',
    input: z.strictObject({
      folder: OneLine.default('INBOX').describe('Also Sent, Drafts, Archive, or a name from list_folders'),
      text: Words.describe('A phrase anywhere in the message'),
      from: Words,
      to: Words,
      subject: Words,
      label: Words,
      unread: z.boolean().optional(),
      starred: z.boolean().optional(),
      since: Day,
      before: Day,
      limit: PageSize,
      page_token: z
        .string()
        .regex(/^\d{1,10}$/)
        .optional(),
    }),
    async run({ folder, label, unread, starred, limit, page_token, ...words }, mailbox) {
      const imap = await mailbox.imap();
      const selected = await imap.select((await imap.require(folder)).path);
      const conditions = {
        ...words,
        keyword: label,
        flagged: starred,
        seen: unread === undefined ? undefined : !unread,
      };
      const given = Object.entries(conditions).filter(([, value]) => value !== undefined && value !== '');
      // Pages go by uid, so that mail arriving in between shifts nothing.
      const found = await imap.search({ ...Object.fromEntries(given), deleted: false });
      const older = found.filter((uid) => uid < Number(page_token ?? Infinity));
      const page = older.slice(-limit);
      return jsonResult({
        messages: (await summaries(imap, selected, page)).toReversed(),
        next_page_token: older.length > limit ? String(page[0]) : undefined,
      });
    },
  }),
  ...readTools,
  tool({
    name: 'list_folders',
    description: "List the mailbox's folders.",
    effect: 'read',
    input: z.strictObject({}),
    run: async (_, mailbox) => jsonResult((await (await mailbox.imap()).folders()).map(({ path }) => path)),
  }),
  ...writeTools,
  tool({
    name: 'move_mail',
    description: 'Move mail to a folder, other than trash, junk and sent. Moved messages get new ids.',
    effect: 'reversible',
    input: z.strictObject({ message_ids: MessageIds, folder: OneLine.min(1) }),
    run: async ({ message_ids, folder }, mailbox) => jsonResult(await mailbox.move(message_ids, folder)),
  }),
];

export function imapApp(account: MailAccount, guard: Guard): ImapApp {
  const session: Session<ImapMailbox> = (work, cancel) =>
    new ImapMailbox(account, guard, callDeadline(cancel)).use(work);
  return {
    ...createApp('mail', imapTools, session),
    async check() {
      await session(async (mailbox) => (await mailbox.imap()).select('INBOX'));
      await submit(account, guard, callDeadline());
    },
    async hasWrittenTo(address) {
      const { data } = Address.safeParse(address);
      return data !== undefined && session(async (mailbox) => hasWrittenTo(await mailbox.imap(), data));
    },
    newMailSince: (cursor) =>
      session(async (mailbox) => newMailSince(await mailbox.imap(), account.address, cursor)),
  };
}
