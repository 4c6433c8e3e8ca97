import { hash } from 'node:crypto';
import { stringify } from 'yaml';
import { GOOGLE } from '#app-connections';
import type { GoogleAppId } from '#apps';
import {
  type CatalogEntry,
  type CatalogVariable,
  reviewedApps,
  reviewedServices,
  reviewedTools,
  type ServiceEntry,
} from '#catalog-data';
import type { Listing, Requirement } from '#contracts/catalog';
import { withoutPlaceholders } from '#mcp-client';

type BuiltInEntry = Omit<ServiceEntry, 'service'> & { app: GoogleAppId | 'mail' };
export type Definition = CatalogEntry | ServiceEntry | BuiltInEntry;

/** Anything that can be connected or installed. */
export interface Entry {
  /** Unless Roost ships the entry, it begins with the origin and a colon, so none can pass for another. */
  id: string;
  origin: Listing['origin'];
  definition: Definition;
}

export const DIRECTORY_PREFIX = 'directory:';

export function storedDefinition({ entry }: { entry: unknown }): CatalogEntry | ServiceEntry {
  return (entry as { definition: CatalogEntry | ServiceEntry }).definition;
}

/** Undefined for a built-in app or a program. */
export function urlOf(definition: Definition): string | undefined {
  return 'server' in definition
    ? definition.server.url
    : 'service' in definition
      ? definition.service.url
      : undefined;
}

function builtIn(
  app: BuiltInEntry['app'],
  title: string,
  category: Definition['category'],
  description: string,
): Entry {
  const needs = app === 'mail' ? 'key' : 'operator-setup';
  const definition: BuiltInEntry = {
    id: app,
    app,
    title,
    description,
    category,
    needs,
    featured: true,
    variables: [],
    source: 'Roost',
  };
  return { id: app, origin: 'built-in', definition };
}

export const SHIPPED_ENTRIES: readonly Entry[] = [
  builtIn('gmail', 'Gmail', 'communication', 'Search, read, draft, send and sort your mail.'),
  builtIn(
    'google-calendar',
    'Google Calendar',
    'meetings',
    'See your day, find free time and manage events.',
  ),
  builtIn('google-drive', 'Google Drive', 'files', 'Find and read documents, and upload files.'),
  builtIn('mail', 'Mail', 'communication', 'Gmail, iCloud, Fastmail or any other IMAP mailbox.'),
  ...[...reviewedApps(), ...reviewedTools(), ...reviewedServices()]
    .sort((a, b) => Number(b.featured) - Number(a.featured))
    .map((definition): Entry => ({ id: definition.id, origin: 'featured', definition })),
];

/** Whose client of the operator's it would sign in with. A server at the customer's address must never get its secret. */
export function vendorOf({ id, origin, definition }: Entry): string | undefined {
  if ('app' in definition) return definition.app === 'mail' ? undefined : GOOGLE;
  if (!('server' in definition) || (origin !== 'featured' && origin !== 'operator')) return undefined;
  const { auth, url = '' } = definition.server;
  return auth === 'oauth' && url === withoutPlaceholders(url) ? id : undefined;
}

/** `clients` holds the vendors for which the operator has entered a client. */
export function listingOf(entry: Entry, clients: ReadonlyMap<string, string>): Listing {
  const { id, origin, definition } = entry;
  const { title, description, category, featured, variables, note = null, source } = definition;
  const type = typeOf(definition);
  const setsUp =
    'server' in definition ? definition.server : 'service' in definition ? definition.service : undefined;
  const host = type === 'google' ? 'googleapis.com' : hostOf(setsUp?.url);
  const keyAlternative = 'server' in definition ? definition.keyAlternative : undefined;
  const isApp = origin === 'built-in' || origin === 'directory' || (type === 'mcp' && host !== null);
  return {
    id,
    origin,
    title,
    description,
    category,
    type,
    host,
    note,
    source,
    shelf: isApp ? 'apps' : 'tools',
    popular: featured && (origin === 'built-in' || origin === 'featured'),
    needs: needsOf(entry, clients.has(vendorOf(entry) ?? ''), Boolean(keyAlternative)),
    questions: questionsOf(variables),
    keyQuestions: keyAlternative ? questionsOf(keyAlternative.variables) : null,
    manifest: setsUp ? stringify(setsUp, { lineWidth: 0 }) : null,
    digest: digestOf(entry),
  };
}

export function digestOf({ definition }: Entry): string {
  return hash('sha256', JSON.stringify(definition), 'base64url').slice(0, 22);
}

function questionsOf(variables: CatalogVariable[]): CatalogVariable[] {
  return variables.filter(({ role }) => role !== 'working-folder');
}

function typeOf(definition: Definition): Listing['type'] {
  if ('app' in definition) return definition.app === 'mail' ? 'mail' : 'google';
  return 'server' in definition ? 'mcp' : 'service';
}

function needsOf(
  { origin, definition: { needs } }: Entry,
  hasClient: boolean,
  takesKey: boolean,
): Requirement {
  if (hasClient) return 'sign-in';
  // The registry does not say whether a server signs in.
  if (origin === 'directory' && needs === 'nothing') return 'unknown';
  return takesKey && (needs === 'operator-setup' || needs === 'vendor-approval') ? 'key' : needs;
}

/** As a browser would read it, so in punycode. Null if the customer supplies any of it. */
export function hostOf(url = ''): string | null {
  const [authority = ''] = /^https?:\/\/[^/?#]*/i.exec(url) ?? [];
  return authority.includes('${') ? null : (URL.parse(authority)?.host ?? null);
}
