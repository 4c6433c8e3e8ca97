import { z } from 'zod';

export const CATEGORIES = [
  'analytics',
  'automation',
  'cloud',
  'communication',
  'data',
  'design',
  'development',
  'documentation',
  'files',
  'finance',
  'marketing',
  'meetings',
  'monitoring',
  'productivity',
  'projects',
  'research',
  'sales',
  'support',
  'websites',
  'other',
] as const;

export const Needs = z.enum(['nothing', 'sign-in', 'key', 'operator-setup', 'vendor-approval']);
export type Needs = z.infer<typeof Needs>;

/** A value that the customer supplies, and that the entry refers to as `${name}`. */
export const CatalogVariable = z.strictObject({
  name: z.string().regex(/^[A-Za-z_]\w*$/, 'must be letters, digits and underscores'),
  prompt: z.string().min(1).max(500),
  secret: z.boolean(),
  required: z.boolean().default(true),
  default: z.string().optional(),
  /** For a hosted program: the bot's own folder is filled in, or the database's host is made reachable. */
  role: z.enum(['working-folder', 'database']).optional(),
});
export type CatalogVariable = z.infer<typeof CatalogVariable>;

const Strings = z.record(z.string(), z.string());

/** What installing writes under `mcp_servers`, in that file's own spelling. */
const Server = z
  .strictObject({
    url: z.string().min(1).optional(),
    transport: z.literal('sse').optional(),
    headers: Strings.optional(),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: Strings.optional(),
    auth: z.literal('oauth').optional(),
    oauth: Strings.optional(),
    tools: z
      .strictObject({ include: z.array(z.string()).optional(), exclude: z.array(z.string()).optional() })
      .optional(),
  })
  .refine((server) => !server.url !== !server.command, 'needs either a url or a command');

export const CatalogEntry = z.strictObject({
  id: z.string().regex(/^[\w-]{1,64}$/, 'must be letters, digits, hyphens and underscores'),
  title: z.string().min(1).max(100),
  description: z.string().min(1).max(1000),
  category: z.enum(CATEGORIES),
  needs: Needs,
  featured: z.boolean().default(false),
  server: Server,
  variables: z.array(CatalogVariable).max(50).default([]),
  /** A personal key that works in place of signing in. */
  keyAlternative: z.strictObject({ headers: Strings, variables: z.array(CatalogVariable) }).optional(),
  /** A repository to fetch and prepare first. The entry refers to its folder as `${INSTALL_DIR}`. */
  setup: z
    .strictObject({ repository: z.string().min(1), ref: z.string().min(1), commands: z.array(z.string()) })
    .optional(),
  note: z.string().max(4000).optional(),
  /** Where the address and the kind of sign-in were published. */
  source: z.string(),
});
export type CatalogEntry = z.infer<typeof CatalogEntry>;

/** A web API that does not speak MCP. */
export const ServiceEntry = CatalogEntry.omit({ server: true, keyAlternative: true, setup: true }).extend({
  service: z.strictObject({
    url: z.string().min(1),
    /** Not secret, such as an API version. */
    headers: Strings.optional(),
    credential: z.strictObject({ headers: Strings.optional(), query: Strings.optional() }).default({}),
    /** What the bot should know about the API. */
    notes: z.string().max(4000).optional(),
  }),
});
export type ServiceEntry = z.infer<typeof ServiceEntry>;

/** The entry as it is installed with its personal key in place of a sign-in. */
export function withKeyAlternative(entry: CatalogEntry): CatalogEntry {
  if (!entry.keyAlternative) return entry;
  const { auth: _auth, oauth: _oauth, ...server } = entry.server;
  const { headers, variables } = entry.keyAlternative;
  return { ...entry, needs: 'key', server: { ...server, headers }, variables };
}
