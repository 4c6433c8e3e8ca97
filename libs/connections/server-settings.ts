import type { ConnectionOptions, ServerSettings, ServerSummary } from '#contracts/connections';
import { invalid } from '#errors';
import { Redactor, type RemoteEntry, type StdioEntry } from '#mcp-client';
import { checkCommand } from './stdio/commands.ts';

/** An MCP server as it is sealed. */
export type McpServer = { [Key in keyof ServerSettings]?: NonNullable<ServerSettings[Key]> } & {
  /** Values that were filled into it, to be kept out of messages wherever they stand. */
  secrets?: string[];
};

/** A stdio server's first start downloads it. */
const INSTALL_SECONDS = 120;
const STDIO_KEYS = ['command', 'args', 'env', 'forwards'];
/** A long part of an address may be a key. Plain words are left, since hiding them would shred results. */
const KEY_LIKE = /^(?=.*(\d|[a-z].*[A-Z])).{16,}$/;

/** Whether the settings name another server than the stored one, which must not be given its credentials. */
export function movesServer(stored: McpServer, given: ServerSettings): boolean {
  const differs = (key: 'url' | 'command' | 'args'): boolean =>
    given[key] !== undefined && String(JSON.stringify(given[key])) !== JSON.stringify(stored[key] ?? []);
  return differs('url') || differs('command') || differs('args');
}

export function mergeServer(stored: McpServer, given: ServerSettings): McpServer {
  const { command, forwards, ca } = stored;
  const harmless = given.url ? { ca } : { command, forwards };
  const kept: McpServer = movesServer(stored, given) ? harmless : stored;
  // A token and a sign-in both fill the Authorization header, so giving one replaces the other.
  const replaced = given.token ? { oauth: null } : given.oauth ? { token: null } : {};
  const oauth = given.oauth && { oauth: { ...kept.oauth, ...given.oauth } };
  const merged = Object.entries({ ...kept, ...replaced, ...given, ...oauth }).filter(
    ([, value]) => value != null && value !== '',
  );
  const server: McpServer = Object.fromEntries(merged);
  checkServer(server);
  return server;
}

function checkServer(server: McpServer): void {
  const refuse = (message: string, fix: string): never => {
    throw invalid('invalid_server', message, fix);
  };
  if (!server.url === !server.command)
    refuse('A server needs either an address or a command.', 'Give one of the two.');
  const stray = Object.keys(server).find(
    (key) => key !== 'secrets' && STDIO_KEYS.includes(key) !== Boolean(server.command),
  );
  if (stray)
    refuse(
      `${stray} does not apply to a server with ${server.url ? 'an address' : 'a command'}.`,
      'Leave it out.',
    );
  if (server.clientCert && !(server.clientKey ?? server.clientCert).includes('PRIVATE KEY-----')) {
    refuse(
      'The client certificate comes without its private key.',
      'Give the key too, or one PEM file with both.',
    );
  }
  if (server.command) checkCommand(server.command, server.forwards ?? []);
}

export function entryOf(server: McpServer, options: ConnectionOptions = {}): RemoteEntry | StdioEntry {
  const { url, command = '', args, env, token, ca, clientCert, clientKey, passphrase, secrets = [] } = server;
  if (!url)
    return {
      connectTimeoutSeconds: INSTALL_SECONDS,
      ...options,
      transport: 'stdio',
      command,
      args,
      env,
      secrets,
    };
  const headers = Object.entries(server.headers ?? {}).filter(
    ([name]) => !token || !/^authorization$/i.test(name),
  );
  if (token) headers.push(['Authorization', `Bearer ${token.replace(/^Bearer +/i, '')}`]);
  const parts = url.split(/[/?&=#]/).slice(3);
  return {
    ...options,
    transport: server.transport ?? 'http',
    url,
    headers: Object.fromEntries(headers),
    tls: { ca, cert: clientCert, key: clientKey ?? clientCert, passphrase },
    skipPreflight: server.skipPreflight,
    oauth: server.oauth,
    secrets: [...secrets, ...parts.filter((part) => KEY_LIKE.test(part))],
  };
}

export function summarize(server: McpServer): ServerSummary {
  const entry = entryOf(server);
  const redactor = new Redactor(entry);
  const stored = (['token', 'ca', 'clientCert'] as const).filter((key) => server[key]);
  const holds = [
    ...stored,
    ...(server.oauth?.clientId ? ['clientId'] : []),
    ...Object.keys(server.headers ?? {}).map((name) => `header ${name}`),
    ...Object.keys(server.env ?? {}).map((name) => `variable ${name}`),
  ];
  const address = server.url ? redactor.address(new URL(server.url)) : redactor.excerpt(shownCommand(server));
  const hasMore = server.url ? address !== server.url.replace(/(:\/\/[^/]+)$/, '$1/') : address.endsWith('…');
  const hasKey = hasMore || holds.some((held) => held !== 'ca');
  const auth = server.oauth ? 'oauth' : hasKey ? 'key' : 'none';
  return { transport: entry.transport, address, auth, holds, forwards: server.forwards ?? [] };
}

/** The program and its package. Any later argument may be a secret. */
function shownCommand({ command, args = [] }: McpServer): string {
  const words = args.filter((word) => !['-y', '--yes'].includes(word));
  const named = /^[@\w][\w@./-]*$/.test(words[0] ?? '') ? words.slice(0, 1) : [];
  return [command, ...named, ...(words.length > named.length ? ['…'] : [])].join(' ');
}
