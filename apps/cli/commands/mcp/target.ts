import type { CallToolResult } from '@modelcontextprotocol/client';
import type { CatalogEntry } from '#catalog-data';
import type { Listing } from '#contracts/catalog';
import { RoostError } from '#errors';
import type { Diagnosis, DiagnosisStep, McpTool, WrittenEntry } from '#mcp-client';
import type { ConnectOptions } from '../apps/connect.ts';

export interface ServerSummary {
  name: string;
  /** `unknown` for an entry that cannot be read. */
  transport: 'stdio' | 'http' | 'sse' | 'built-in' | 'unknown';
  enabled: boolean;
  /** Its address or program, without anything that could be a credential. */
  location: string;
  oauth: boolean;
  include?: string[];
  exclude?: string[];
  notes: string[];
  error?: string;
}

export type ToolSummary = Pick<McpTool, 'name' | 'registeredAs' | 'description' | 'exposed' | 'wrapper'> & {
  /** Why a hosted bot does not get it, although it passes the filter. */
  withheld?: string;
};
export type TestReport = Pick<Diagnosis, 'ok' | 'steps' | 'worksWith'> & { allTools: ToolSummary[] };
export type OnStep = (step: DiagnosisStep) => void;

export interface SignInChoices {
  flow?: 'browser' | 'device';
  /** Open the link, where there is a browser. */
  browser: boolean;
  /** Register a client afresh. */
  newClient?: boolean;
}

/** A server that is being tried out. Nothing of it lasts unless it is saved. */
export interface Draft {
  signIn(entry: WrittenEntry, choices: SignInChoices): Promise<void>;
  test(entry: WrittenEntry): Promise<TestReport>;
  save(entry: WrittenEntry): Promise<void>;
}

export interface ServerChanges {
  enabled?: boolean;
  /** Replaces both lists: one that is left out is removed. */
  filter?: { include?: string[]; exclude?: string[] };
}

export interface CatalogRow extends Pick<Listing, 'id' | 'title' | 'description' | 'category' | 'needs'> {
  featured: boolean;
  installed: boolean;
}

/** Where `roost mcp` keeps and runs servers. A method that takes a name throws `noSuchServer` for an unknown one. */
export interface McpTarget {
  /** Where things are saved, for messages. */
  readonly place: string;
  list(): Promise<ServerSummary[]>;
  test(name: string, onStep?: OnStep): Promise<TestReport>;
  /** `variables` are values for the `${NAME}` placeholders of the entry, and are saved with it. */
  draft(name: string, variables: Record<string, string>): Draft;
  /** Replaces the servers of those names. If one is refused, none is saved. */
  saveAll(entries: Record<string, WrittenEntry>): Promise<void>;
  hasVariable(name: string): Promise<boolean>;
  /** The variable in which this server's token can be kept without touching another's. */
  tokenVariable(name: string): Promise<string>;
  update(name: string, changes: ServerChanges): Promise<void>;
  remove(name: string): Promise<void>;
  signIn(name: string, choices: SignInChoices): Promise<void>;
  /** The result as the agent would get it. */
  call(name: string, tool: string, args: Record<string, unknown>): Promise<CallToolResult>;
  /** The entries that match. Those of a target without `install` are whole `CatalogEntry`s. */
  catalog(search: string): Promise<CatalogRow[]>;
  /** For a target that installs its own entries. The others are given a `draft`. */
  install?(id: string, options: ConnectOptions): Promise<void>;
  /** Fetches and builds an entry's repository, and returns its folder. */
  runSetup(id: string, setup: NonNullable<CatalogEntry['setup']>): Promise<string>;
  /** Drops the drafts that were not saved. */
  close?(): Promise<void>;
}

export function usualTokenVariable(name: string): string {
  return `MCP_${name
    .toUpperCase()
    .replace(/\W/g, '_')
    .replace(/^_+|_+$/g, '')}_API_KEY`;
}

export function noSuchServer(name: string): RoostError {
  return new RoostError({
    kind: 'not_found',
    code: 'no_such_server',
    message: `There is no server named "${name}".`,
    fix: 'See the names with `roost mcp list`.',
  });
}

export async function findServer(target: McpTarget, name: string): Promise<ServerSummary> {
  const server = (await target.list()).find((each) => each.name === name);
  if (!server) throw noSuchServer(name);
  return server;
}
