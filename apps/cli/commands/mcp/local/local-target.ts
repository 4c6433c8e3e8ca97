import type { CallToolResult } from '@modelcontextprotocol/client';
import type { CatalogEntry } from '#catalog-data';
import { HermesFolder, type ListedServer, variablesIn, type WrittenEntry } from '#mcp-client';
import {
  type CatalogRow,
  type Draft,
  type McpTarget,
  noSuchServer,
  type OnStep,
  type ServerChanges,
  type ServerSummary,
  type SignInChoices,
  type TestReport,
  usualTokenVariable,
} from '../target.ts';
import type { Terminal } from '../terminal.ts';
import type { LocalServer } from './local-server.ts';

function summarise({ name, entry, notes, error }: ListedServer): ServerSummary {
  if (error)
    return {
      name,
      transport: 'unknown',
      enabled: false,
      location: '',
      oauth: false,
      notes,
      error: error.message,
    };
  return {
    name,
    transport: entry.command ? 'stdio' : entry.transport === 'sse' ? 'sse' : 'http',
    enabled: entry.enabled !== false,
    location: entry.command ?? entry.url?.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/, '') ?? '',
    oauth: entry.auth === 'oauth',
    include: entry.tools?.include,
    exclude: entry.tools?.exclude,
    notes,
  };
}

/** A Hermes folder on this machine. It needs no running Roost. */
export class LocalTarget implements McpTarget {
  readonly place: string;
  readonly #folder: HermesFolder;
  readonly #terminal: Terminal;

  constructor(env: NodeJS.ProcessEnv, terminal: Terminal) {
    this.#folder = new HermesFolder(env);
    this.#terminal = terminal;
    this.place = this.#folder.configPath;
  }

  async list(): Promise<ServerSummary[]> {
    return (await this.#folder.read()).servers.map(summarise);
  }

  async test(name: string, onStep?: OnStep): Promise<TestReport> {
    const [{ raw }, server] = await Promise.all([this.#find(name), this.#server(name)]);
    return server.test(raw, onStep);
  }

  draft(name: string, variables: Record<string, string>): Draft {
    const server = this.#server(name, variables);
    return {
      signIn: async (entry, choices) => (await server).signIn(entry, choices),
      test: async (entry) => (await server).test(entry),
      save: async (entry) => (await server).save(entry),
    };
  }

  async saveAll(entries: Record<string, WrittenEntry>): Promise<void> {
    for (const name of Object.keys(entries)) await (await this.#server(name)).bindEarlierTokens();
    await this.#folder.saveServers(entries);
  }

  async hasVariable(name: string): Promise<boolean> {
    return Boolean((await this.#folder.environment())[name]);
  }

  async tokenVariable(name: string): Promise<string> {
    const { raw } = await this.#folder.read();
    const taken = variablesIn({ ...raw, [name]: null });
    const usual = usualTokenVariable(name);
    let variable = usual;
    for (let count = 2; taken.includes(variable); count++) variable = `${usual}_${count}`;
    return variable;
  }

  update(name: string, { enabled, filter }: ServerChanges): Promise<void> {
    return this.#folder.updateServer(name, {
      ...(enabled !== undefined && { enabled }),
      ...(filter && { 'tools.include': filter.include, 'tools.exclude': filter.exclude }),
    });
  }

  async remove(name: string): Promise<void> {
    const grant = await this.#folder.tokenStore(name).read();
    const { raw } = await this.#find(name);
    await this.#folder.removeServer(name);
    if (grant) await (await this.#server(name)).revoke(raw, grant);
  }

  async signIn(name: string, choices: SignInChoices): Promise<void> {
    await (await this.#server(name)).signIn((await this.#find(name)).raw, choices);
  }

  async call(name: string, tool: string, args: Record<string, unknown>): Promise<CallToolResult> {
    return (await this.#server(name)).call((await this.#find(name)).raw, tool, args);
  }

  async catalog(search: string): Promise<CatalogRow[]> {
    const { localCatalog } = await import('./local-catalog.ts');
    const installed = new Set((await this.list()).map((server) => server.name));
    return (await localCatalog(await this.#folder.environment(), this.#terminal, search))
      .map((entry) => ({ installed: installed.has(entry.id), ...entry }))
      .sort((a, b) => Number(b.featured) - Number(a.featured) || a.id.localeCompare(b.id));
  }

  async runSetup(id: string, setup: NonNullable<CatalogEntry['setup']>): Promise<string> {
    return (await import('./local-catalog.ts')).runSetup(this.#folder, id, setup);
  }

  /** The entry as it stands in the file, faulty or not. */
  async #find(name: string): Promise<{ raw: unknown }> {
    const { raw } = await this.#folder.read();
    if (!Object.hasOwn(raw, name)) throw noSuchServer(name);
    return { raw: raw[name] };
  }

  async #server(name: string, unsavedVariables?: Record<string, string>): Promise<LocalServer> {
    const { LocalServer } = await import('./local-server.ts');
    return new LocalServer(this.#folder, name, this.#terminal, unsavedVariables);
  }
}
