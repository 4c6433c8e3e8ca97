import { z } from 'zod';
import { ErrorBody, Id, PageQuery, SINGLE_LINE, Timestamp, WITHOUT_NUL } from './common.ts';

export const MAX_CONNECTIONS = 200;
export const MAX_GRANTS = 100;
export const MAX_PASTED_LENGTH = 200_000;

const line = (max: number): z.ZodString =>
  z.string().trim().max(max).regex(SINGLE_LINE, 'Use a single line.');
const Word = z.string().max(32_000).regex(WITHOUT_NUL, 'Remove the NUL character.');
const Pem = z
  .string()
  .max(500_000)
  .includes('-----BEGIN ', 'Give it in PEM format, which starts with -----BEGIN.');
const Seconds = z.number().positive().max(86_400);
const Patterns = z.array(line(300)).max(5000);

function pairs(name: RegExp, value: z.ZodString): z.ZodType<Record<string, string>, Record<string, string>> {
  return z
    .record(z.string(), value)
    .refine((all) => Object.keys(all).length <= 100, 'Give at most 100.')
    .refine(
      (all) => Object.keys(all).every((key) => name.test(key)),
      'A name has a space or another character that is not allowed.',
    );
}

export const ConnectionName = line(40).regex(
  /[A-Za-z0-9]/,
  'Include a Latin letter or a digit: the bot’s tools are named after it.',
);

/** In a change, a field that is left out keeps its value and null clears it. */
export const ServerSettings = z
  .strictObject({
    url: line(4000).min(1).describe('A new address drops every credential that is not given with it.'),
    transport: z.enum(['http', 'sse']).describe('Detected if left out.'),
    token: line(16_000).nullable().describe('Sent as a bearer token.'),
    headers: pairs(/^[\w!#$%&'*+.^`|~-]{1,200}$/, line(16_000)).nullable(),
    oauth: z
      .strictObject({
        clientId: line(2000),
        clientSecret: line(4000),
        scope: line(4000),
        tokenEndpointAuthMethod: line(40),
      })
      .partial()
      .nullable()
      .describe('Sign in by OAuth. Detected if the server asks for it and no credential is given.'),
    ca: Pem.nullable(),
    clientCert: Pem.nullable(),
    clientKey: Pem.nullable(),
    passphrase: Word.nullable(),
    skipPreflight: z.boolean(),
    command: line(1000)
      .min(1)
      .describe('A stdio server. Changing it or `args` drops the stored `args` and `env`.'),
    args: z.array(Word).max(200),
    env: pairs(/^[^=\s\0]{1,200}$/, Word).nullable(),
    forwards: z
      .array(line(300))
      .max(10)
      .describe('`host:port` entries that a stdio server can reach by plain TCP.'),
  })
  .partial()
  .meta({ id: 'ServerSettings' });
export type ServerSettings = z.infer<typeof ServerSettings>;

export const ToolFilter = z
  .strictObject({ include: Patterns, exclude: Patterns, resources: z.boolean(), prompts: z.boolean() })
  .partial()
  .meta({ id: 'ToolFilter' });

export const ConnectionOptions = z
  .strictObject({
    tools: ToolFilter,
    timeoutSeconds: Seconds,
    connectTimeoutSeconds: Seconds.max(600),
    keepaliveSeconds: z.number().min(0).max(86_400),
    idleTimeoutSeconds: Seconds,
    maxLifetimeSeconds: Seconds,
  })
  .partial();
export type ConnectionOptions = z.infer<typeof ConnectionOptions>;

export const ConnectionChange = z
  .strictObject({
    name: ConnectionName,
    account: line(200).nullable().describe('Tells several accounts on one app apart.'),
    enabled: z.boolean(),
    trusted: z.boolean().describe('Allows all its tools, and accepts its changes.'),
    server: ServerSettings,
    options: ConnectionOptions.describe('Each option that is given replaces the stored one.'),
  })
  .partial();
export type ConnectionChange = z.infer<typeof ConnectionChange>;

export const NewConnection = ConnectionChange.extend({
  name: ConnectionName,
  server: ServerSettings,
  botIds: z.array(Id).max(100).optional().describe('Bots to grant it to.'),
});
export type NewConnection = z.infer<typeof NewConnection>;

export const ServerSummary = z.object({
  transport: z.enum(['http', 'sse', 'stdio', 'built-in']),
  address: z.string().describe('The address or command, without the parts that may be secret.'),
  auth: z.enum(['none', 'key', 'oauth']),
  /** Such as `token`, `ca` or `header X-Team`. */
  holds: z.array(z.string()).describe('What is stored, by name only.'),
  forwards: z.array(z.string()),
});
export type ServerSummary = z.infer<typeof ServerSummary>;

export const ConnectionStatus = z
  .enum(['connecting', 'connected', 'needs_sign_in', 'failed', 'off'])
  .meta({ id: 'ConnectionStatus' });
export type ConnectionStatus = z.infer<typeof ConnectionStatus>;

export const CheckStep = z
  .object({
    name: z.enum(['configuration', 'reach', 'tls', 'preflight', 'sign-in', 'handshake', 'tools']),
    status: z.enum(['ok', 'warning', 'failed', 'skipped']),
    summary: z.string(),
    details: z.array(z.string()),
    code: z.string().optional(),
    fix: z.string().optional(),
  })
  .meta({ id: 'CheckStep' });
export type CheckStep = z.infer<typeof CheckStep>;

export const Connection = ServerSummary.extend({
  id: Id,
  name: z.string(),
  kind: z.string().describe('`mcp`, or a built-in app.'),
  catalogEntry: z.string().nullable(),
  account: z.string().nullable(),
  enabled: z.boolean(),
  trusted: z.boolean(),
  revision: z.number().int(),
  options: ConnectionOptions,
  status: ConnectionStatus,
  problem: ErrorBody.nullable(),
  toolCount: z.number().int().describe('Those that pass the filter.'),
  check: z
    .object({ state: z.enum(['queued', 'running', 'done']), steps: z.array(CheckStep), at: Timestamp })
    .describe('The latest test. Its steps grow while it runs.'),
  botIds: z.array(Id).describe('The bots for which it is switched on.'),
  createdAt: Timestamp,
}).meta({ id: 'Connection' });
export type Connection = z.infer<typeof Connection>;

/** A connection must pass every filter that is given. */
export const ConnectionQuery = PageQuery.extend({
  named: line(200).optional().describe('A whole name, in any case, or an id.'),
  bot: Id.optional().describe('Those granted to this bot, switched on or not.'),
  entry: line(2000).optional().describe('Those made from these catalog entries, with commas between.'),
  only: z
    .enum(['needs_owner', 'granted', 'from_catalog'])
    .optional()
    .describe('Those that failed or need a sign-in, that some bot uses, or that come from the catalog.'),
});
export type ConnectionQuery = z.infer<typeof ConnectionQuery>;

export const ConnectionTool = z
  .object({
    name: z.string().describe("The server's own name for it."),
    registeredAs: z.string().nullable().describe('What the agent calls it. Null if the filter hides it.'),
    title: z.string().optional(),
    description: z.string(),
    readOnly: z.boolean().describe("The server's own claim."),
    wrapper: z.boolean().describe('Stands for a resource or prompt request.'),
  })
  .meta({ id: 'ConnectionTool' });
export type ConnectionTool = z.infer<typeof ConnectionTool>;

export const GrantSettings = z
  .strictObject({
    enabled: z.boolean(),
    workingFolder: z.boolean().describe("Lets a stdio server read and change the bot's working folder."),
  })
  .partial();
export type GrantSettings = z.infer<typeof GrantSettings>;

/** What everyone who can use the bot sees of a connection. */
export const Grant = z
  .object({
    id: Id,
    connectionId: Id,
    name: z.string(),
    account: z.string().nullable(),
    catalogEntry: z.string().nullable(),
    transport: ServerSummary.shape.transport,
    status: ConnectionStatus,
    toolCount: z.number().int(),
    mine: z.boolean(),
    ownerName: z.string(),
    enabled: z.boolean(),
    workingFolder: z.boolean(),
  })
  .meta({ id: 'Grant' });
export type Grant = z.infer<typeof Grant>;

export const DirectCall = z.strictObject({
  tool: line(300),
  input: z.record(z.string(), z.unknown()).optional(),
});
export type DirectCall = z.infer<typeof DirectCall>;
export const DirectResult = z.object({
  content: z.array(z.record(z.string(), z.unknown())),
  isError: z.boolean().optional(),
});
export type DirectResult = z.infer<typeof DirectResult>;

export const PrivateHosts = z.strictObject({
  hosts: z.array(line(300)).max(200).describe('`host:port` entries.'),
});
export type PrivateHosts = z.infer<typeof PrivateHosts>;

export const SignInLink = z.object({
  url: z.string().describe("The vendor's page. Open it in the browser that asked."),
});
export type SignInLink = z.infer<typeof SignInLink>;

export const SignInAttempt = z.object({
  state: z.enum(['none', 'waiting', 'done', 'failed']),
  problem: ErrorBody.nullable(),
});
export type SignInAttempt = z.infer<typeof SignInAttempt>;

export const PastedText = z.strictObject({
  text: z
    .string()
    .max(MAX_PASTED_LENGTH)
    .describe('An `mcp_servers` or `mcpServers` block, in YAML or JSON.'),
});
export type PastedText = z.infer<typeof PastedText>;

export const PastedServer = z
  .object({
    name: z.string(),
    problem: ErrorBody.nullable().describe('Why it cannot be added.'),
    notes: z.array(z.string()),
    variables: z.array(z.string()),
    files: z.array(z.object({ path: z.string(), role: z.enum(['ca', 'cert', 'key']) })),
  })
  .meta({ id: 'PastedServer' });
export type PastedServer = z.infer<typeof PastedServer>;

export const ConnectionImport = PastedText.extend({
  names: z.array(z.string()).max(MAX_CONNECTIONS).optional().describe('Default: every server in the block.'),
  variables: z.record(z.string(), Word).optional(),
  files: z.record(z.string(), Pem).optional().describe('Their text, by the paths that the block gives.'),
  trusted: z.boolean().optional(),
  botIds: NewConnection.shape.botIds,
  replace: z
    .boolean()
    .optional()
    .describe(
      "Takes the place of those bots' connections of the same names. Yours are removed if no bot is left to use them.",
    ),
});
export type ConnectionImport = z.infer<typeof ConnectionImport>;
