import type { SignInSettings } from '../oauth/grant.ts';
import type { RemoteEntry, StdioEntry, TlsSettings } from '../server-entry.ts';
import { expand, hasPlaceholder, type Variables, variablesIn, withoutPlaceholders } from './variables.ts';
import { entryError, readEntry, type WrittenEntry } from './written-entry.ts';

/** All that an entry can reach. Nothing falls back to this process's environment or files. */
export interface EntrySources {
  variable: Variables;
  /** A file's text, by its path as written. Undefined if there is none. */
  file(path: string): Promise<string | undefined> | string | undefined;
  /** Lets `ssl_verify: false` through. */
  allowUnverified?: boolean;
}

export interface FileReference {
  path: string;
  role: 'ca' | 'cert' | 'key';
}

export type ResolvedEntry = StdioEntry | (RemoteEntry & { oauth?: SignInSettings });

/** Hiding these in messages would hide nothing but the paths that a reader needs. */
const PLAIN_VARIABLES = ['HOME', 'HERMES_HOME', 'PATH', 'PWD', 'TMPDIR', 'USER'];

const isPem = (value: string): boolean => value.includes('-----BEGIN ');

function tlsParts(entry: WrittenEntry): Pick<TlsSettings, 'ca' | 'cert' | 'key' | 'passphrase'> {
  const [cert, key = entry.client_key, passphrase] = [entry.client_cert].flat();
  return { ca: typeof entry.ssl_verify === 'string' ? entry.ssl_verify : undefined, cert, key, passphrase };
}

function filesIn(entry: WrittenEntry): FileReference[] {
  const parts = tlsParts(entry);
  return (['ca', 'cert', 'key'] as const).flatMap((role) => {
    const path = parts[role];
    return path && !isPem(path) && withoutPlaceholders(path) !== '' ? [{ path, role }] : [];
  });
}

/** What must be supplied for an entry. A variable inside a file's path is part of that file's name. */
export function referencesOf(entry: WrittenEntry): { variables: string[]; files: FileReference[] } {
  const files = filesIn(entry);
  const parts = Object.values(tlsParts(entry)).filter((part) => !files.some(({ path }) => path === part));
  return {
    variables: variablesIn([{ ...entry, ssl_verify: null, client_cert: null, client_key: null }, parts]),
    files,
  };
}

async function resolveTls(
  name: string,
  written: WrittenEntry,
  entry: WrittenEntry,
  sources: EntrySources,
): Promise<TlsSettings | undefined> {
  const tls: TlsSettings = tlsParts(entry);
  for (const role of ['ca', 'cert', 'key'] as const) {
    const value = tls[role];
    if (!value || isPem(value)) continue;
    const path = filesIn(written).find((file) => file.role === role)?.path;
    const shown = path ?? tlsParts(written)[role];
    const key = { ca: 'ssl_verify', cert: 'client_cert', key: 'the client key' }[role];
    const pem = await sources.file(path ?? value);
    if (pem === undefined)
      throw entryError(
        name,
        `the file ${shown} (${key}) is missing`,
        'Supply that file, or correct its path.',
      );
    if (!isPem(pem))
      throw entryError(
        name,
        `the file ${shown} (${key}) is not in PEM format`,
        'Convert it to PEM, which starts with -----BEGIN.',
      );
    tls[role] = pem;
  }
  tls.key ??= tls.cert;
  if (tls.key && !tls.key.includes('PRIVATE KEY-----')) {
    throw entryError(
      name,
      'the client certificate comes without its private key',
      'Give the key as client_key, or put both in one PEM file.',
    );
  }
  if (entry.ssl_verify === false) {
    if (!sources.allowUnverified) {
      throw entryError(
        name,
        'certificate verification cannot be switched off here',
        "Supply the server's CA bundle as ssl_verify.",
      );
    }
    tls.verify = false;
  }
  return Object.values(tls).some((value) => value !== undefined) ? compact(tls) : undefined;
}

function compact<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as T;
}

/** Expands an entry's variables and loads its files. Every use of a server goes through this one function. */
export async function resolveEntry(
  name: string,
  raw: unknown,
  sources: EntrySources,
): Promise<ResolvedEntry> {
  const written = readEntry(name, raw).entry;
  const { entry } = readEntry(name, expand(written, sources.variable));
  const used = referencesOf(written).variables;

  function settled<T extends number | boolean>(value: T | string | undefined): T | undefined {
    if (typeof value !== 'string') return value;
    throw entryError(name, `the variable ${variablesIn(value).join(', ')} has no value`, 'Give it one.');
  }
  if (hasPlaceholder(entry.url) && !URL.canParse(entry.url)) settled(entry.url);

  const { tools, oauth = {} } = entry;
  const common = {
    enabled: settled(entry.enabled),
    lazy: settled(entry.lazy),
    tools:
      tools && compact({ ...tools, resources: settled(tools.resources), prompts: settled(tools.prompts) }),
    timeoutSeconds: settled(entry.timeout),
    connectTimeoutSeconds: settled(entry.connect_timeout),
    keepaliveSeconds: settled(entry.keepalive_interval),
    secrets: used.flatMap((variable) =>
      PLAIN_VARIABLES.includes(variable) ? [] : sources.variable(variable) || [],
    ),
    unsetVariables: used.filter((variable) => !sources.variable(variable)),
  };
  if (!entry.url) {
    const { command = '', args, env, cwd } = entry;
    const idleTimeoutSeconds = settled(entry.idle_timeout_seconds) || undefined;
    const maxLifetimeSeconds = settled(entry.max_lifetime_seconds) || undefined;
    return compact({
      ...common,
      transport: 'stdio',
      command,
      args,
      env,
      cwd,
      idleTimeoutSeconds,
      maxLifetimeSeconds,
    });
  }
  const signIn: SignInSettings = {
    clientId: oauth.client_id,
    clientSecret: oauth.client_secret,
    clientName: oauth.client_name,
    clientMetadataUrl: oauth.client_metadata_url,
    scope: oauth.scope,
    flow: oauth.flow === 'device' ? 'device' : undefined,
    redirectUri: oauth.redirect_uri,
    redirectHost: oauth.redirect_host,
    redirectPort: settled(oauth.redirect_port),
    tokenEndpointAuthMethod: oauth.token_endpoint_auth_method,
    timeoutSeconds: settled(oauth.timeout),
  };
  return compact({
    ...common,
    transport: entry.transport === 'sse' ? 'sse' : 'http',
    url: entry.url,
    headers:
      entry.headers &&
      Object.fromEntries(Object.entries(entry.headers).map(([key, value]) => [key, value.trim()])),
    tls: await resolveTls(name, written, entry, sources),
    skipPreflight: settled(entry.skip_preflight),
    oauth: entry.auth === 'oauth' ? compact(signIn) : undefined,
  });
}
