import { z } from 'zod';
import { ErrorBody, Id, PageQuery, Timestamp } from './common.ts';

export const PAIRING_MINUTES = 10;
export const PAIRING_WARNING =
  "Whoever pairs can use everything this bot can: its memory, its files, what was said in its other conversations, and your connections. Only the owner's own chat can answer approvals.";
export const GROUP_WARNING =
  "Everyone in the group will read the bot's answers, which can draw on its memory, its files and your connections.";

export const Platform = z.enum(['telegram', 'slack', 'discord']).meta({ id: 'Platform' });
export type Platform = z.infer<typeof Platform>;

export const PLATFORM_TITLES: Record<Platform, string> = {
  telegram: 'Telegram',
  slack: 'Slack',
  discord: 'Discord',
};

export const ChannelGuide = z
  .object({
    platform: Platform,
    title: z.string(),
    steps: z.array(z.object({ text: z.string(), link: z.string().optional(), copy: z.string().optional() })),
    fields: z.array(z.object({ key: z.string(), label: z.string(), hint: z.string() })),
  })
  .meta({ id: 'ChannelGuide' });
export type ChannelGuide = z.infer<typeof ChannelGuide>;

export const Chat = z
  .object({
    id: Id,
    target: z.string().describe('`platform:chat_id`: how schedules and clients name it.'),
    platform: Platform,
    role: z.enum(['owner', 'guest', 'group']).describe("`owner` is the bot's owner's own private chat."),
    name: z.string().describe('Chosen on the platform.'),
    approved: z.boolean().describe('False for a group that waits for the owner.'),
  })
  .meta({ id: 'Chat' });
export type Chat = z.infer<typeof Chat>;

/** A bot's account on one chat platform. */
export const Channel = z
  .object({
    id: Id,
    botId: Id,
    platform: Platform,
    name: z.string().describe("The bot's name on the platform."),
    link: z.string().describe('Opens a chat with the bot, or on Discord adds it to a server.'),
    status: z.enum(['connecting', 'connected', 'retrying', 'blocked']),
    problem: ErrorBody.nullable(),
    chats: z.array(Chat),
    undelivered: z.number().int().describe('Messages in its outbox that failed or have an unknown outcome.'),
  })
  .meta({ id: 'Channel' });
export type Channel = z.infer<typeof Channel>;

const Credentials = z.strictObject({
  botToken: z.string().max(500),
  appToken: z.string().max(500).optional().describe('For Slack.'),
});

export const NewChannel = z.strictObject({ platform: Platform, credentials: Credentials });
export type NewChannel = z.infer<typeof NewChannel>;
export const ChannelChange = z.strictObject({ credentials: Credentials });
export type ChannelChange = z.infer<typeof ChannelChange>;

export const ChannelTest = z
  .object({ ok: z.boolean(), problem: ErrorBody.nullable() })
  .meta({ id: 'ChannelTest' });
export type ChannelTest = z.infer<typeof ChannelTest>;

export const NewPairing = z.strictObject({
  role: z.enum(['owner', 'guest']).describe('`owner` is for yourself: that chat can answer approvals.'),
});
export type NewPairing = z.infer<typeof NewPairing>;

export const Pairing = z
  .object({
    code: z.string().describe('Send it to the bot in a private chat. It works once, and is not shown again.'),
    link: z.string().nullable().describe('Sends the code, where the platform has such links.'),
    expiresAt: Timestamp,
    warning: z.string(),
  })
  .meta({ id: 'Pairing' });
export type Pairing = z.infer<typeof Pairing>;

export const DeliveryState = z.enum(['queued', 'sent', 'failed', 'unknown']).meta({
  id: 'DeliveryState',
  description: '`sent` means that the platform confirmed it. Roost never resends an `unknown` one.',
});
export type DeliveryState = z.infer<typeof DeliveryState>;

export const OutboxMessage = z
  .object({
    id: Id,
    chatName: z.string(),
    conversationId: Id.nullable(),
    preview: z.string().describe("The start of the text, or the file's name."),
    state: DeliveryState,
    problem: ErrorBody.nullable().describe('Why it failed, or what it waits for.'),
    needsYou: z.boolean().describe('It was not confirmed: send it again, or dismiss it.'),
    createdAt: Timestamp,
  })
  .meta({ id: 'OutboxMessage' });
export type OutboxMessage = z.infer<typeof OutboxMessage>;

export const OutboxQuery = PageQuery.extend({
  show: z.enum(['all', 'undelivered']).default('all'),
});
export type OutboxQuery = z.infer<typeof OutboxQuery>;
