/** Exact names or globs, matched against the server's own names for its tools. */
export interface ToolFilter {
  /** Wins over `exclude`. An empty list exposes nothing. */
  include?: readonly string[];
  exclude?: readonly string[];
  /** `false` removes `list_resources` and `read_resource`. */
  resources?: boolean;
  /** `false` removes `list_prompts` and `get_prompt`. */
  prompts?: boolean;
}

/** PEM text, never paths: a hosted entry must not be able to name a file. */
export interface TlsSettings {
  ca?: string;
  cert?: string;
  key?: string;
  passphrase?: string;
  /** `false` accepts any certificate. */
  verify?: boolean;
}

export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  flow?: 'browser' | 'device';
  redirectUri?: string;
  tokenEndpointAuthMethod?: string;
  timeoutSeconds?: number;
}

interface CommonEntry {
  /** Default: true. */
  enabled?: boolean;
  /** Start from the saved tool list, if there is one, and connect on first use. */
  lazy?: boolean;
  tools?: ToolFilter;
  /** One tool call. */
  timeoutSeconds?: number;
  /** Connecting and listing the tools. */
  connectTimeoutSeconds?: number;
  /** Between liveness checks of a quiet connection. 0 switches them off. */
  keepaliveSeconds?: number;
  /** Values that were expanded into this entry. They are removed from every error, step and log line. */
  secrets?: readonly string[];
  /** Names of `${NAME}` placeholders that had no value, which diagnosis reports. */
  unsetVariables?: readonly string[];
}

export interface StdioEntry extends CommonEntry {
  transport: 'stdio';
  command: string;
  args?: readonly string[];
  env?: Readonly<Record<string, string>>;
  cwd?: string;
  /** Stop the process when unused for this long. The next call starts it again. */
  idleTimeoutSeconds?: number;
  /** Stop the process at this age, but never during a call. */
  maxLifetimeSeconds?: number;
}

export interface RemoteEntry extends CommonEntry {
  /** `http` is Streamable HTTP; `sse` is the transport that came before it. */
  transport: 'http' | 'sse';
  url: string;
  headers?: Readonly<Record<string, string>>;
  tls?: TlsSettings;
  skipPreflight?: boolean;
  /** Present, even if empty, when the server signs in by OAuth. */
  oauth?: OAuthSettings;
}

/** A server inside this process, made by the `inProcess` port. */
export interface InProcessEntry extends CommonEntry {
  transport: 'in-process';
  app: string;
}

/** One server, checked and with its variables expanded. Plain data: a reload compares entries by value. */
export type ServerEntry = StdioEntry | RemoteEntry | InProcessEntry;

export const DEFAULTS = {
  timeoutSeconds: 300,
  connectTimeoutSeconds: 60,
  keepaliveSeconds: 180,
  oauthTimeoutSeconds: 300,
  discoveryConcurrency: 4,
} as const;

export function isRemote(entry: ServerEntry): entry is RemoteEntry {
  return entry.transport === 'http' || entry.transport === 'sse';
}
