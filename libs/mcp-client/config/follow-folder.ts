import type { RoostError } from '#errors';
import { ConnectionSet, type ConnectionSetOptions, type ReloadReport } from '../connection-set.ts';
import type { HermesFolder } from './hermes-folder.ts';
import { type ConfigState, WatchedConfig } from './watched-config.ts';

export interface FollowOptions extends Omit<ConnectionSetOptions, 'discoveryConcurrency'> {
  intervalMs?: number;
  onReloaded?: (report: ReloadReport) => void;
  /** The last good entries stay in use meanwhile. */
  onFault?: (error: RoostError) => void;
}

export interface FollowedFolder {
  connections: ConnectionSet;
  /** Its `state.errors` lasts while the files are faulty. */
  config: WatchedConfig;
  /** Reads the files now, and retries the servers that have failed. */
  reload(): Promise<ReloadReport>;
  close(): Promise<void>;
}

/** Connects a Hermes folder's servers, and follows each edit of its files. Resolves after the first attempts. */
export async function followFolder(folder: HermesFolder, options: FollowOptions): Promise<FollowedFolder> {
  const connections = new ConnectionSet(options);
  let isClosed = false;
  let applied: Promise<ReloadReport> | undefined;
  const apply = async ({ entries, discoveryConcurrency, errors }: ConfigState): Promise<ReloadReport> => {
    for (const error of errors) options.onFault?.(error);
    connections.discoveryConcurrency = discoveryConcurrency;
    // A reading that was under way must not reopen anything.
    const report = await connections.reload(isClosed ? {} : entries);
    options.onReloaded?.(report);
    return report;
  };
  const config = new WatchedConfig(folder, (state) => void (applied = apply(state)), options.intervalMs);
  const reload = async (): Promise<ReloadReport> => {
    applied = undefined;
    const state = await config.reload();
    return applied ?? apply(state);
  };
  const close = (): Promise<void> => {
    isClosed = true;
    config.close();
    return connections.close();
  };
  await reload();
  return { connections, config, reload, close };
}
