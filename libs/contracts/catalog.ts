import { z } from 'zod';
import { ErrorBody, Id, SINGLE_LINE, Timestamp } from './common.ts';
import { ConnectionName } from './connections.ts';

export const MAX_OWN_ENTRIES = 200;
export const MAX_MANIFEST_LENGTH = 50_000;

const line = (max: number): z.ZodString =>
  z.string().trim().max(max).regex(SINGLE_LINE, 'Use a single line.');
export const EntryId = line(300)
  .min(1)
  .describe('Such as `notion`, `workspace:crm` or `directory:com.example/crm`.');

export const Requirement = z
  .enum(['nothing', 'sign-in', 'key', 'operator-setup', 'vendor-approval', 'unknown'])
  .meta({ id: 'Requirement' });
export type Requirement = z.infer<typeof Requirement>;

export const REQUIREMENT_WORDS: Record<Requirement, string> = {
  nothing: 'No account needed',
  'sign-in': 'Needs a sign-in',
  key: 'Needs a key',
  'operator-setup': 'Needs set-up by the operator',
  'vendor-approval': "Needs the vendor's approval",
  unknown: 'May need a sign-in',
};

const Question = z
  .object({
    name: z.string(),
    prompt: z.string(),
    secret: z.boolean(),
    required: z.boolean(),
    default: z.string().optional(),
  })
  .meta({ id: 'CatalogQuestion' });
export type Question = z.infer<typeof Question>;

export const Listing = z
  .object({
    id: z.string(),
    title: z.string(),
    description: z.string(),
    category: z.string(),
    origin: z
      .enum(['built-in', 'featured', 'operator', 'workspace', 'directory'])
      .describe('Nobody has reviewed a `directory` entry.'),
    shelf: z.enum(['apps', 'tools']),
    type: z.enum(['google', 'mail', 'mcp', 'service']),
    popular: z.boolean(),
    needs: Requirement.describe('On this installation.'),
    host: z
      .string()
      .nullable()
      .describe('Where requests go. Null for a program, or an address that you enter.'),
    questions: z.array(Question),
    keyQuestions: z.array(Question).nullable().describe('Asked in place of `questions` with `useKey`.'),
    note: z.string().nullable(),
    source: z.string(),
    manifest: z.string().nullable().describe('What installing it sets up, as YAML.'),
    digest: z.string(),
  })
  .meta({ id: 'Listing' });
export type Listing = z.infer<typeof Listing>;

/** How the web workspace and the CLI search a `Catalog`'s items. */
export function matchesSearch(
  { id, title, category, description }: Pick<Listing, 'id' | 'title' | 'category' | 'description'>,
  query: string,
): boolean {
  const text = [id, title, category, description].join(' ').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export const DirectoryStatus = z
  .object({
    state: z.enum(['off', 'waiting', 'importing', 'ready', 'failing']),
    count: z.number().int(),
    syncedAt: Timestamp.nullable(),
  })
  .meta({ id: 'DirectoryStatus' });
export type DirectoryStatus = z.infer<typeof DirectoryStatus>;

export const Catalog = z
  .object({
    items: z.array(Listing).describe('All but the directory, which is searched.'),
    confined: z.boolean().describe('The operator allows only listed entries.'),
    directory: DirectoryStatus,
    mailProviders: z.array(
      z.object({ id: z.string(), title: z.string(), domains: z.array(z.string()), help: z.string() }),
    ),
  })
  .meta({ id: 'Catalog' });
export type Catalog = z.infer<typeof Catalog>;

export const DirectoryQuery = z.object({
  query: line(200).default('').describe('Each word must begin a word of the entry.'),
  cursor: line(300).optional(),
  limit: z.coerce.number().int().min(1).max(100).default(24),
});
export type DirectoryQuery = z.infer<typeof DirectoryQuery>;

export const EntryQuery = z.object({ id: EntryId });
export type EntryQuery = z.infer<typeof EntryQuery>;

const MailServer = z.strictObject({ host: line(253), port: z.int(), security: z.enum(['tls', 'starttls']) });
/** What a mail server on that port expects, by convention. */
export function usualSecurity(port: number): 'tls' | 'starttls' {
  return [25, 143, 587].includes(port) ? 'starttls' : 'tls';
}

export const MailDetails = z.strictObject({
  address: line(320),
  password: z.string().min(1).max(1000),
  username: line(320).optional(),
  provider: line(40)
    .optional()
    .describe("One of `mailProviders`. Found from the address's domain if left out."),
  imap: MailServer.optional(),
  smtp: MailServer.optional(),
});
export type MailDetails = z.infer<typeof MailDetails>;

export const Installation = z.strictObject({
  entryId: EntryId,
  digest: line(100)
    .optional()
    .describe("The listing's. If the entry has changed since, nothing is installed."),
  name: ConnectionName.optional().describe('Its title by default, with a number for a further account.'),
  values: z.record(line(200), z.string().max(8000)).optional().describe("Answers to the entry's questions."),
  useKey: z.boolean().optional(),
  mail: MailDetails.optional(),
  trusted: z.boolean().optional(),
  botIds: z.array(Id).max(100).optional(),
});
export type Installation = z.infer<typeof Installation>;

export const NewAppKey = z.strictObject({
  key: line(8000).min(1).describe('An app password, or the key of a web API.'),
});
export type NewAppKey = z.infer<typeof NewAppKey>;

export const NewEntry = z.strictObject({
  manifest: z
    .string()
    .max(MAX_MANIFEST_LENGTH)
    .describe("YAML or JSON, in Hermes's format or Roost's. It replaces an entry with the same id."),
});
export type NewEntry = z.infer<typeof NewEntry>;

/** Begins an item of the allow-list that names a host, for the entries that ask for an address. */
export const ALLOWED_HOST = 'host:';

export const AllowList = z.strictObject({
  entryIds: z
    .array(EntryId)
    .max(2000)
    .nullable()
    .describe(
      'Entries, and hosts such as `host:*.example.com` for those that ask for an address. Null allows everything.',
    ),
});
export type AllowList = z.infer<typeof AllowList>;

export const NewClient = z.strictObject({
  vendor: EntryId.describe("`google`, or an entry's id."),
  clientId: line(2000).min(1),
  clientSecret: line(4000).optional(),
});
export type NewClient = z.infer<typeof NewClient>;

export const CatalogAdmin = z
  .object({
    items: z.array(Listing).describe('Whether allowed or not.'),
    allowed: AllowList.shape.entryIds,
    redirectUri: z.string().describe('Give this to the vendor when you create a client.'),
    googleScopes: z.array(z.string()),
    vendors: z.array(z.object({ vendor: z.string(), title: z.string(), clientId: z.string().nullable() })),
    directory: DirectoryStatus.extend({ problem: ErrorBody.nullable() }),
  })
  .meta({ id: 'CatalogAdmin' });
export type CatalogAdmin = z.infer<typeof CatalogAdmin>;

export const SkippedServers = z.object({
  reason: z.string(),
  count: z.number().int(),
  names: z.array(z.string()).describe('The first 200.'),
});
export type SkippedServers = z.infer<typeof SkippedServers>;
