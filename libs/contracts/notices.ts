import { z } from 'zod';
import { Id, pageOf, PageQuery, Timestamp } from './common.ts';

export const Notice = z
  .object({
    id: Id,
    kind: z.string().describe('Such as `approval` or `sign_in`.'),
    title: z.string(),
    body: z.string(),
    link: z.string().describe('Where to act on it: a path below `/w/WORKSPACE`.'),
    botId: Id.nullable(),
    read: z.boolean(),
    resolved: z.boolean(),
    failure: z.string().nullable().describe('Why it was not delivered everywhere.'),
    createdAt: Timestamp,
  })
  .meta({ id: 'Notice' });
export type Notice = z.infer<typeof Notice>;

export const NoticeQuery = PageQuery.extend({ show: z.enum(['open', 'all']).default('open') });
export type NoticeQuery = z.infer<typeof NoticeQuery>;

export const NoticePage = pageOf(Notice).extend({
  unread: z.number().int().describe('Open and unread, not counting approvals, which have their own inbox.'),
});
export type NoticePage = z.infer<typeof NoticePage>;

export const NoticeSettings = z
  .object({
    byMail: z.boolean(),
    mailAvailable: z.boolean().describe('The operator has set up a mail server.'),
    webhookOrigin: z.string().nullable(),
  })
  .meta({ id: 'NoticeSettings' });
export type NoticeSettings = z.infer<typeof NoticeSettings>;

export const NoticeSettingsChange = z.strictObject({ byMail: z.boolean() });
export type NoticeSettingsChange = z.infer<typeof NoticeSettingsChange>;

export const NewWebhook = z.strictObject({ url: z.string().trim().min(1).max(2000) });
export type NewWebhook = z.infer<typeof NewWebhook>;

export const WebhookSecret = z.object({ secret: z.string().describe('Signs every request. Shown once.') });
export type WebhookSecret = z.infer<typeof WebhookSecret>;
