import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import { type ConnectionOptions, McpConnection } from './connection.ts';
import { canonicalJson } from './json.ts';
import type { Log, Ports } from './ports.ts';
import { DEFAULTS, isRemote, type ServerEntry } from './server-entry.ts';
import type { McpTool } from './tools/catalog.ts';
import { serverAliases } from './tools/names.ts';

export interface ConnectionSetOptions extends Omit<ConnectionOptions, 'alias' | 'admit'> {
  /** Called for each new connection, so that credentials and saved lists are never shared by accident. */
  ports(name: string, entry: ServerEntry): Ports;
  /** Servers connecting at once. 0 lifts the limit. */
  discoveryConcurrency?: number;
  log?: Log;
}

export interface ReloadReport {
  added: string[];
  changed: string[];
  removed: string[];
  unchanged: string[];
  failed: { name: string; code: string; message: string; fix: string }[];
  summary: string;
}

/** The servers of one configuration. Emits `tools` when any of their tools change. */
export class ConnectionSet extends EventEmitter<{ tools: [] }> {
  private readonly byName = new Map<string, McpConnection>();
  private readonly leaving = new Map<string, Promise<unknown>>();
  private readonly limit = pLimit(1);

  constructor(private readonly options: ConnectionSetOptions) {
    super();
    this.discoveryConcurrency = options.discoveryConcurrency ?? DEFAULTS.discoveryConcurrency;
  }

  set discoveryConcurrency(most: number) {
    this.limit.concurrency = most || Infinity;
  }

  get connections(): McpConnection[] {
    return [...this.byName.values()];
  }

  get tools(): McpTool[] {
    return this.connections.flatMap((connection) => connection.tools);
  }

  get(name: string): McpConnection | undefined {
    return this.byName.get(name);
  }

  findTool(registeredAs: string): { connection: McpConnection; tool: McpTool } | undefined {
    for (const connection of this.byName.values()) {
      const tool = connection.tools.find((candidate) => candidate.registeredAs === registeredAs);
      if (tool) return { connection, tool };
    }
    return undefined;
  }

  /**
   * Connects what is new or changed, drops what is gone or switched off, retries what had failed, and leaves the rest
   * alone. The set changes at once; the promise resolves when every attempt has ended.
   */
  async reload(entries: Readonly<Record<string, ServerEntry>>): Promise<ReloadReport> {
    const wanted = new Map(Object.entries(entries).filter(([, entry]) => entry.enabled !== false));
    const aliases = serverAliases(wanted.keys());
    const diff: Omit<ReloadReport, 'failed' | 'summary'> = {
      added: [],
      changed: [],
      removed: [],
      unchanged: [],
    };
    diff.removed = [...this.byName.keys()].filter((name) => !wanted.has(name));
    for (const name of diff.removed) this.remove(name);
    const attempts = [...wanted].map(([name, entry]) => {
      const alias = aliases.get(name)!;
      const old = this.byName.get(name);
      if (old?.alias === alias && canonicalJson(old.entry) === canonicalJson(entry)) {
        diff.unchanged.push(name);
        return old.error ? this.limit(() => old.refresh()) : old.start();
      }
      diff[old ? 'changed' : 'added'].push(name);
      this.remove(name);
      return this.add(name, entry, alias).start();
    });
    if (diff.removed.length + diff.changed.length > 0) this.emit('tools');
    await Promise.all([...attempts, ...this.leaving.values()]);

    const failed = this.connections.flatMap(({ name, error }) =>
      error ? [{ name, code: error.code, message: error.message, fix: error.fix }] : [],
    );
    const summary = this.summarize(failed);
    this.options.log?.(failed.length > 0 ? 'warn' : 'info', summary);
    return { ...diff, failed, summary };
  }

  /** Waits at most `waitMs` for every tool list, and resolves to the names of the servers that still have none. */
  async ready(waitMs: number): Promise<string[]> {
    const missing = await Promise.all(
      this.connections.map(async (each) => ((await each.ready(waitMs)) ? [] : [each.name])),
    );
    return missing.flat();
  }

  async close(): Promise<void> {
    for (const name of this.byName.keys()) this.remove(name);
    await Promise.all(this.leaving.values());
  }

  private add(name: string, entry: ServerEntry, alias: string): McpConnection {
    // The entry's earlier process must be gone before the next one starts.
    const predecessor = this.leaving.get(name);
    const admit = async (attempt: () => Promise<unknown>): Promise<unknown> => {
      await predecessor;
      return this.limit(attempt);
    };
    const ports = { log: this.options.log, ...this.options.ports(name, entry) };
    const connection = new McpConnection(name, entry, ports, { ...this.options, alias, admit });
    connection.on('tools', () => this.emit('tools'));
    this.byName.set(name, connection);
    return connection;
  }

  private remove(name: string): void {
    const connection = this.byName.get(name);
    if (!connection) return;
    this.byName.delete(name);
    const gone: Promise<unknown> = Promise.all([this.leaving.get(name), connection.close()]).finally(() => {
      if (this.leaving.get(name) === gone) this.leaving.delete(name);
    });
    this.leaving.set(name, gone);
  }

  private summarize(failed: ReloadReport['failed']): string {
    const { connections } = this;
    const working = connections.filter(({ error }) => !error);
    const tools = working.flatMap((connection) => connection.tools).length;
    const unverified = connections.filter(({ entry }) => isRemote(entry) && entry.tls?.verify === false);
    return [
      `MCP: ${working.length} of ${connections.length} servers ready, with ${tools} ${tools === 1 ? 'tool' : 'tools'}.`,
      ...failed.map(({ name, message, fix }) => `${name} failed: ${message} ${fix}`),
      ...connections.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)),
      ...unverified.map(({ name }) => `${name}: its certificate is not verified.`),
    ].join('\n');
  }
}
