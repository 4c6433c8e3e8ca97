import { z } from 'zod';
import { Id, Timestamp } from './common.ts';

/** What an MCP client can be allowed to do with one bot. */
export const MCP_SCOPES = {
  'messages:read': { title: 'Read conversations', exposes: 'Their messages and files, as they arrive.' },
  'messages:send': { title: 'Send messages', exposes: 'As the bot, with files from its working folder.' },
  approvals: {
    title: 'Answer approvals',
    exposes:
      "It sees each of this bot's requests, from any conversation, and decides in your name. Never its own.",
  },
  tasks: {
    title: 'Give the bot tasks',
    exposes:
      'The bot works on them with its connections, memory and history, and can tell the client what is in those.',
  },
  tools: {
    title: "Use the bot's own tools",
    exposes:
      "A shell on the bot's home. That exposes all its files, memory, variables and every conversation, and reaches its connections under your rules.",
  },
} as const;

export type McpScope = keyof typeof MCP_SCOPES;
export const McpScope = z.enum(Object.keys(MCP_SCOPES) as [McpScope, ...McpScope[]]).meta({ id: 'McpScope' });

export const McpAccess = z
  .strictObject({
    scopes: z.array(McpScope).min(1, 'Allow at least one thing.').max(20),
    conversations: z
      .union([z.enum(['own', 'all']), z.array(Id).max(200)])
      .describe("What `messages:read` covers. `own` leaves out other people's and schedules'."),
    channels: z
      .union([z.enum(['all']), z.array(z.string().max(200)).max(200)])
      .describe('What `messages:send` covers, such as `telegram:123`.'),
  })
  .meta({ id: 'McpAccess' });
export type McpAccess = z.infer<typeof McpAccess>;

export const McpClient = z
  .object({
    id: Id,
    name: z.string(),
    kind: z.enum(['oauth', 'token', 'terminal']).describe('`terminal` is `roost mcp serve`.'),
    access: McpAccess,
    grantedBy: z.string(),
    createdAt: Timestamp,
    lastUsedAt: Timestamp.nullable(),
    expiresAt: Timestamp.nullable(),
  })
  .meta({ id: 'McpClient' });
export type McpClient = z.infer<typeof McpClient>;

export const NewMcpRelay = z.strictObject({ name: z.string().trim().min(1).max(80), access: McpAccess });
export type NewMcpRelay = z.infer<typeof NewMcpRelay>;

export const NewMcpToken = NewMcpRelay.extend({ days: z.number().int().min(1).max(3650).optional() });
export type NewMcpToken = z.infer<typeof NewMcpToken>;

export const IssuedMcpToken = z.object({
  id: Id,
  url: z.string(),
  token: z.string().describe('Shown once.'),
});
export type IssuedMcpToken = z.infer<typeof IssuedMcpToken>;

export const McpServerInfo = z.object({
  url: z.string(),
  conversations: z
    .array(z.object({ id: Id, title: z.string(), source: z.string() }))
    .describe('The latest 200.'),
  channels: z.array(z.object({ target: z.string(), name: z.string(), platform: z.string() })),
});
export type McpServerInfo = z.infer<typeof McpServerInfo>;

export const ConsentQuery = z.strictObject({
  query: z.string().max(16_000).describe("The query string of the client's authorisation request."),
});
export type ConsentQuery = z.infer<typeof ConsentQuery>;

export const ConsentPreview = z.object({
  clientName: z.string().describe("The client's own claim."),
  publisher: z.string().nullable().describe('The host that serves its metadata document, if it has one.'),
  returnsTo: z.string(),
  workspaceId: Id,
  botId: Id,
  botName: z.string(),
});
export type ConsentPreview = z.infer<typeof ConsentPreview>;

export const Consent = ConsentQuery.extend({ access: McpAccess.nullable().describe('Null refuses.') });
export type Consent = z.infer<typeof Consent>;

export const ConsentResult = z.object({ redirectTo: z.string() });
export type ConsentResult = z.infer<typeof ConsentResult>;
