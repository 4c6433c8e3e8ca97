import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { RoostError } from '#errors';
import { DEFAULTS } from '../server-entry.ts';
import type { HermesFolder } from './hermes-folder.ts';
import type { ResolvedEntry } from './resolve-entry.ts';

/** Lets an editor that empties a file before it writes finish first. */
const SETTLE_MS = 100;

export interface ConfigState {
  /** The last good form of every entry. */
  entries: Record<string, ResolvedEntry>;
  discoveryConcurrency: number;
  /** What is wrong with the files now. An error stays here until it is mended. */
  errors: RoostError[];
}

/** Follows config.yaml and .env. Call `reload()` for the first reading. */
export class WatchedConfig {
  state: ConfigState = { entries: {}, discoveryConcurrency: DEFAULTS.discoveryConcurrency, errors: [] };
  readonly #folder: HermesFolder;
  readonly #onChange: (state: ConfigState) => void;
  readonly #oneAtATime = pLimit(1);
  #timer: NodeJS.Timeout | undefined;

  /** It polls, which also follows files that are replaced, linked or on a network mount. */
  constructor(folder: HermesFolder, onChange: (state: ConfigState) => void, intervalMs = 1000) {
    this.#folder = folder;
    this.#onChange = onChange;
    for (const path of [folder.configPath, folder.envPath])
      watchFile(path, { interval: intervalMs, persistent: false }, this.#touched);
  }

  reload(): Promise<ConfigState> {
    return this.#oneAtATime(async () => {
      const before = this.state;
      this.state = await this.#read().catch((error: unknown) => ({ ...before, errors: [shown(error)] }));
      if (!isDeepStrictEqual(before, this.state)) this.#onChange(this.state);
      return this.state;
    });
  }

  close(): void {
    clearTimeout(this.#timer);
    for (const path of [this.#folder.configPath, this.#folder.envPath]) unwatchFile(path, this.#touched);
  }

  readonly #touched = (): void => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.reload(), SETTLE_MS);
  };

  async #read(): Promise<ConfigState> {
    const earlier = new Map(Object.entries(this.state.entries));
    const { servers, discoveryConcurrency } = await this.#folder.read([...earlier.keys()]);
    const entries = new Map<string, ResolvedEntry>();
    const errors: RoostError[] = [];
    for (const server of servers) {
      const outcome = server.error ?? (await this.#folder.resolve(server.name, server.entry).catch(shown));
      if (outcome instanceof RoostError) errors.push(outcome);
      // Switching a server off must work even while its files are missing.
      const kept = server.entry?.enabled === false ? undefined : earlier.get(server.name);
      const entry = outcome instanceof RoostError ? kept : outcome;
      if (entry) entries.set(server.name, entry);
    }
    return { entries: Object.fromEntries(entries), discoveryConcurrency, errors };
  }
}

function shown(error: unknown): RoostError {
  if (error instanceof RoostError) return error;
  throw error;
}
