import type { Duplex, Readable, Writable } from 'node:stream';
import type { Tool, Transport } from '@modelcontextprotocol/client';
import type { Dispatcher } from 'undici';
import type { TlsSettings } from './server-entry.ts';

/** The only way out. A `RoostError` thrown here (a guard's refusal) is shown as it is. */
export interface Network {
  /** A new dispatcher that follows no redirects. The caller destroys it, and otherwise uses only `dispatch`. */
  dispatcher(tls: TlsSettings): Dispatcher;
  /** A connected TCP stream, over which diagnosis reads the certificate chain. */
  connect(host: string, port: number): Promise<Duplex>;
}

export interface ExitStatus {
  code: number | null;
  signal: string | null;
}

export interface ServerProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Never rejects. */
  exited: Promise<ExitStatus>;
  /** Ends the process and all that it started. Safe to call twice, and after it has exited. */
  kill(): void | Promise<void>;
}

/** `env` is the entry's own; the port adds the baseline. A missing program rejects with the code `ENOENT`. */
export type Spawn = (
  command: string,
  args: readonly string[],
  env: Readonly<Record<string, string>>,
  cwd: string | undefined,
) => Promise<ServerProcess>;

/** `McpServer` and `Server` of @modelcontextprotocol/server both fit. */
export interface InProcessServer {
  connect(transport: Transport): Promise<void>;
  close(): Promise<void>;
}

/** Called for each session, and must return a new server each time. */
export type InProcessFactory = (app: string) => InProcessServer | Promise<InProcessServer>;

export interface Challenge {
  /** 401, or 403 with a `WWW-Authenticate` header (such as `insufficient_scope`). */
  status: number;
  wwwAuthenticate: string | undefined;
  /** What `authorization()` gave for the refused request. */
  usedAuthorization: string | undefined;
}

/** Either method throws a `RoostError` with the code `sign_in_required` when only a person can help. */
export interface Credentials {
  /** The whole value of the Authorization header. Asked before every request, so keep it cheap. */
  authorization(): Promise<string | undefined>;
  /** Resolves to true if the request should be sent once more. */
  onUnauthorized(challenge: Challenge): Promise<boolean>;
}

/** What a server offered when it was last reached, before any filter. */
export interface SavedTools {
  version: 1;
  /** A hash of the address or command, so that a list is not used for another server of the same name. */
  origin: string;
  tools: Tool[];
  resources: boolean;
  prompts: boolean;
}

export interface ToolStore {
  load(): Promise<SavedTools | undefined>;
  save(tools: SavedTools): Promise<void>;
}

export type Log = (level: 'debug' | 'info' | 'warn', message: string) => void;

/** What one connection may use. An entry whose port is missing fails: nothing falls back to the host. */
export interface Ports {
  network?: Network;
  spawn?: Spawn;
  inProcess?: InProcessFactory;
  credentials?: Credentials;
  toolStore?: ToolStore;
  log?: Log;
}
