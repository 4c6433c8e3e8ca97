import { ConnectionSet, type ConnectionSetOptions, type ReloadReport } from '../connection-set.ts';
import type { HermesFolder } from './hermes-folder.ts';
import { type ConfigState, WatchedConfig } from './watched-config.ts';

export interface FollowedFolder {
  connections: ConnectionSet;
  /** Its `state.errors` lasts while the files are faulty. */
  config: WatchedConfig;
  /** Reads the files now, and retries the servers that have failed. */
  reload(): Promise<ReloadReport>;
  close(): Promise<void>;
}

/** Connects a Hermes folder's servers, and follows each edit of its files. Resolves after the first attempts. */
export async function followFolder(
  folder: HermesFolder,
  options: Omit<ConnectionSetOptions, 'discoveryConcurrency'> & { intervalMs?: number },
): Promise<FollowedFolder> {
  const connections = new ConnectionSet(options);
  let isClosed = false;
  let applied: Promise<ReloadReport> | undefined;
  const apply = ({ entries, discoveryConcurrency, errors }: ConfigState): Promise<ReloadReport> => {
    for (const { message, fix } of errors) options.log?.('warn', `${message} ${fix}`);
    connections.discoveryConcurrency = discoveryConcurrency;
    // A reading that was under way must not reopen anything.
    return connections.reload(isClosed ? {} : entries);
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
