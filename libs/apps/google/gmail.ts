import { z } from 'zod';
import type { Guard } from '#net';
import { type AppTool, createApp, toolsOn } from '../app.ts';
import { Address, OneLine, PageSize, PageToken } from '../inputs.ts';
import type { MailApp } from '../mail/mailbox.ts';
import { readTools } from '../mail/read-tools.ts';
import { writeTools } from '../mail/write-tools.ts';
import { jsonResult } from '../results.ts';
import { GmailMailbox } from './gmail-mailbox.ts';
import { newGmailSince } from './gmail-new-mail.ts';
import { grantedTools } from './oauth.ts';
import { type GoogleAccount, googleSession } from './transport.ts';

const tool = toolsOn<GmailMailbox>();

export const gmailTools: AppTool<GmailMailbox>[] = [
  tool({
    name: 'search_mail',
    description: 'Find mail in Gmail, newest first.',
    effect: 'read',
    input: z.strictObject({
      query: OneLine.default('in:inbox').describe(
        "Gmail's search syntax, such as: from:name@example.com is:unread has:attachment newer_than:7d",
      ),
      limit: PageSize,
      page_token: PageToken,
    }),
    async run({ query, limit, page_token }, mailbox) {
      const { ids, next } = await mailbox.search(query, limit, page_token);
      return jsonResult({ messages: await mailbox.summaries(ids), next_page_token: next });
    },
  }),
  ...readTools,
  tool({
    name: 'list_labels',
    description: "List the mailbox's labels.",
    effect: 'read',
    input: z.strictObject({}),
    run: async (_, mailbox) => jsonResult((await mailbox.labels()).map(({ name }) => name)),
  }),
  ...writeTools,
];

function scopesFor({ name, effect }: AppTool<GmailMailbox>): string[] {
  if (effect === 'read') return ['gmail.modify', 'gmail.readonly'];
  if (name === 'send_mail') return ['gmail.modify', 'gmail.compose', 'gmail.send'];
  return name === 'create_draft' ? ['gmail.modify', 'gmail.compose'] : ['gmail.modify'];
}

export function gmailApp(account: GoogleAccount, guard: Guard): MailApp {
  const session = googleSession(account, guard, async (options) => {
    const { gmail } = await import('@googleapis/gmail');
    return new GmailMailbox(gmail({ version: 'v1', ...options }));
  });
  const tools = grantedTools(gmailTools, account, scopesFor);
  const canRead = tools.some(({ effect }) => effect === 'read');
  return {
    ...createApp('gmail', tools, session),
    async hasWrittenTo(address) {
      const { data } = Address.safeParse(address);
      return canRead && data !== undefined && session((mailbox) => mailbox.hasWrittenTo(data));
    },
    newMailSince: (cursor) => session((mailbox) => newGmailSince(mailbox, cursor)),
  };
}
