import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseDotenv, setDotenv } from './dotenv.ts';
import { FileTokenStore } from './file-token-store.ts';
import { type EntrySources, type ResolvedEntry, resolveEntry } from './resolve-entry.ts';
import { checkServerName, type Configuration, readConfiguration } from './server-list.ts';
import { readText, updateText } from './text-file.ts';
import { expandText, type Variables, variablesFrom } from './variables.ts';
import { readEntry, type WrittenEntry } from './written-entry.ts';
import { isMapping } from './yaml-text.ts';
import { editYaml } from './yaml-edit.ts';

type Edit = [path: string[], value: unknown];

/** A local Hermes folder: config.yaml, .env and mcp-tokens. Hosted code never uses this. */
export class HermesFolder {
  readonly path: string;
  readonly configPath: string;
  readonly envPath: string;
  readonly tokensPath: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
    this.path = resolve(this.#withHome(env.HERMES_HOME?.trim() || '~/.hermes'));
    this.configPath = join(this.path, 'config.yaml');
    this.envPath = join(this.path, '.env');
    this.tokensPath = join(this.path, 'mcp-tokens');
  }

  async read(expected?: string[]): Promise<Configuration> {
    return readConfiguration((await readText(this.configPath)) ?? '', this.configPath, expected);
  }

  /** As in Hermes, `.env` wins over the environment. */
  async environment(): Promise<NodeJS.ProcessEnv> {
    const outer = { ...this.#env, HERMES_HOME: this.path };
    return {
      ...outer,
      ...Object.fromEntries(parseDotenv((await readText(this.envPath)) ?? '', variablesFrom(outer))),
    };
  }

  /** A relative path starts at this folder, so it means the same wherever a command is run. */
  locate(path: string, variables: Variables): string {
    return resolve(this.path, this.#withHome(expandText(path, variables)));
  }

  /** `unsaved` holds variables that are not in `.env` yet. */
  async resolve(
    name: string,
    written: WrittenEntry,
    unsaved: Record<string, string> = {},
  ): Promise<ResolvedEntry> {
    const variable = variablesFrom({ ...(await this.environment()), ...unsaved });
    const sources: EntrySources = {
      variable,
      file: (path) => readText(this.locate(path, variable)),
      allowUnverified: true,
    };
    const entry = await resolveEntry(name, written, sources);
    if (entry.transport !== 'stdio') return entry;
    return {
      ...entry,
      command: this.#withHome(entry.command),
      ...(entry.cwd && { cwd: this.locate(entry.cwd, variable) }),
    };
  }

  tokenStore(name: string, serverUrl?: string): FileTokenStore {
    return new FileTokenStore(this.tokensPath, name, serverUrl);
  }

  async setVariables(values: Record<string, string>): Promise<void> {
    const entries = Object.entries(values);
    if (entries.length === 0) return;
    await updateText(
      this.envPath,
      (text) => entries.reduce((edited, [name, value]) => setDotenv(edited, name, value), text),
      0o600,
    );
  }

  /** Adds or replaces whole entries, in one write. */
  saveServers(entries: Record<string, WrittenEntry>): Promise<void> {
    return this.#edit(() => Object.entries(entries).map(([name, entry]) => [[checkServerName(name)], entry]));
  }

  /** Sets keys of an entry, such as `enabled` or `tools.include`. Undefined removes one. */
  updateServer(name: string, changes: Record<string, unknown>): Promise<void> {
    return this.#editServer(name, (raw) => {
      const { entry } = readEntry(name, raw);
      const edits = Object.entries(changes).map(([key, value]): Edit => [key.split('.'), value]);
      // Another client's spelling of a changed key would go on applying, so such an entry is respelled first.
      const keys = isMapping(raw) ? Object.keys(raw) : [];
      const foreign = keys.filter((key) => /^(disabled|enable|tool|include|exclude)$|.tools$/i.test(key));
      if (keys.length === 0) return [[[], entry], ...edits];
      if (foreign.length === 0 && (!entry.tools || (isMapping(raw) && isMapping(raw.tools)))) return edits;
      const respelled: Edit[] = [
        [['tools'], entry.tools],
        [['enabled'], entry.enabled],
      ];
      return [...foreign.map((key): Edit => [[key], undefined]), ...respelled, ...edits];
    });
  }

  /** Removes an entry and its tokens. */
  async removeServer(name: string): Promise<void> {
    await this.#editServer(name, () => [[[], undefined]]);
    await this.tokenStore(name).remove();
  }

  #editServer(name: string, plan: (raw: unknown) => Edit[]): Promise<void> {
    return this.#edit((servers) => plan(servers[name]).map(([path, value]) => [[name, ...path], value]));
  }

  /** Reading first means that a broken file is never overwritten. */
  #edit(plan: (servers: Configuration['raw']) => Edit[]): Promise<void> {
    return updateText(this.configPath, (text) => {
      const { rootKey, raw } = readConfiguration(text, this.configPath);
      return plan(raw).reduce(
        (edited, [path, value]) => editYaml(edited, { path: [rootKey, ...path], value }, this.configPath),
        text,
      );
    });
  }

  #withHome(path: string): string {
    return path.replace(/^~(?=\/|$)/, () => this.#env.HOME || homedir());
  }
}
