import type { CallToolResult, ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import type { z } from 'zod';
import type { Tx } from '#db';
import type { RoostError } from '#errors';
import type { Caller, ToolRow } from '#helper';
import type { HeldBot } from '#leases';
import type {
  AuthorizationServer,
  Credentials,
  Grant,
  InProcessServer,
  McpTool,
  OAuthSettings,
} from '#mcp-client';
import type { Guard, Tunnel } from '#net';
import { extensionPoint } from '#platform';
import type { ConnectionInfo } from './connection-info.ts';

export interface ToolCall {
  caller: Caller;
  connection: ConnectionInfo;
  tool: McpTool;
  input: Record<string, unknown>;
  /** A gate that leaves it in any state but `running` has the last word on it. */
  row: ToolRow;
  /** Aborts if the agent hangs up or its run is stopped. */
  signal: AbortSignal;
}

/** Stands between a bot and its connections' tools. Worker only. */
export interface ToolGate {
  /**
   * `next` rejects with a RoostError; a `ConnectionError`'s `outcome` says whether the tool can have run. It
   * checks the grant again, so a gate may wait before calling it. This is the hot path: keep reads cheap.
   */
  around?(call: ToolCall, next: () => Promise<CallToolResult>): Promise<CallToolResult>;
  /** The `name`s of tools that the bot may neither list nor call. Asked once per revision of the bot. */
  hides?(tx: Tx, botId: string, connection: ConnectionInfo, tools: readonly McpTool[]): Promise<string[]>;
}

/** Throws a RoostError to keep a stdio server that has the bot's working folder from a host. Worker only. */
export interface ServerNetworkGate {
  checkServer(bot: HeldBot, host: string, tunnel: Tunnel): Promise<void>;
}

/** Runs in the transaction that stores a changed tool list, which also raises its bots' revisions. Worker only. */
export interface ToolListObserver {
  /** `tools` includes those that the filter hides. A new address starts again with `isFirst`. */
  stored(tx: Tx, connection: ConnectionInfo, tools: readonly McpTool[], isFirst: boolean): Promise<void>;
}

/** Runs in the transaction in which a test or a call finds a new `status`. Worker only. */
export interface StatusObserver {
  changed(tx: Tx, connection: ConnectionInfo, previous: ConnectionInfo['status']): Promise<void>;
}

/** Answers a server's question during a call. Without one, servers are told not to ask. Worker only. */
export interface Elicitor {
  ask(call: ToolCall, request: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult>;
}

/** Provide it in the API, where it refuses a new or changed connection, and in the worker, where it withholds one. */
export interface ConnectionCheck {
  refusal(tx: Tx, connection: ConnectionInfo): Promise<RoostError | undefined>;
}

/** Supplies the operator's OAuth client to an MCP connection that has none of its own. API and worker. */
export interface SignInClientSource {
  clientFor(connection: ConnectionInfo): Promise<OAuthSettings | undefined>;
}

export interface KindSignIn {
  /** Any fixed address that stands for the provider. Tokens are bound to it. */
  url: string;
  provider: AuthorizationServer;
  oauth: OAuthSettings;
  authorizationParams?: Record<string, string>;
}

export interface KindContext<Settings> {
  connection: ConnectionInfo;
  settings: Settings;
  /** With the workspace's private hosts allowed. */
  guard: Guard;
  /** For a kind that signs in. Its methods throw `sign_in_required` when only the owner can help. */
  credentials: Credentials | undefined;
  /** The stored sign-in, for its `scopes`. */
  grant(): Promise<Grant | undefined>;
}

/** A built-in app: an MCP server inside the worker. Provide it in the API and in the worker. */
export interface ConnectionKind<Settings = unknown> {
  readonly name: string;
  /** They are sealed as a whole. */
  readonly settings: z.ZodType<Settings>;
  /** `address` is shown. `secrets` are removed from results and messages, and count as a held credential. */
  describe(settings: Settings): { address: string; secrets?: string[] };
  /** A new server for each session. */
  serve(context: KindContext<Settings>): InProcessServer | Promise<InProcessServer>;
  /** Part of every test. Throw a RoostError to fail it. */
  verify?(context: KindContext<Settings>): Promise<{ account?: string } | void>;
  /** Of an error result. `sign_in_required` and `outcome_unknown` are acted on. */
  errorCodeOf?(result: CallToolResult): string | undefined;
  /** Present if the kind signs in by OAuth. Throw a RoostError if the operator has entered no client. */
  signIn?(settings: Settings): Promise<KindSignIn>;
  /** Called just before a removal. After it, the result says whether the sign-in may be revoked. */
  revocationCheck?(tx: Tx, connection: ConnectionInfo): Promise<() => Promise<boolean>>;
}

export const toolGates = extensionPoint<ToolGate>();
export const serverNetworkGates = extensionPoint<ServerNetworkGate>();
export const toolListObservers = extensionPoint<ToolListObserver>();
export const statusObservers = extensionPoint<StatusObserver>();
export const elicitors = extensionPoint<Elicitor>();
export const connectionChecks = extensionPoint<ConnectionCheck>();
export const signInClientSources = extensionPoint<SignInClientSource>();
export const connectionKinds = extensionPoint<ConnectionKind>();
