import { closeSync, constants, lstatSync, opendirSync, openSync, readlinkSync, type Stats } from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import { MAX_FOLDER_DEPTH, O_PATH } from './confined-folder.ts';

export interface WalkedEntry {
  path: string;
  /** Absent for what cannot be examined: its path is too long or not UTF-8, it is closed, or it has just gone. */
  stats?: Stats;
  /** A symlink's own text. */
  target?: string;
}

const MAX_PATH_LENGTH = 1024;
const ENTRIES_PER_TURN = 256;
const OUT_OF_REACH = new Set(['ENOENT', 'EACCES', 'ENOTDIR', 'ELOOP', 'EINVAL']);

/**
 * Lists all that lies below a trusted `root`, folders first, as safely as `ConfinedFolder` does. Its calls are
 * synchronous, which is many times faster, so use it in a thread. `enters` can keep it out of a folder.
 */
export async function* walkFolder(
  root: string,
  enters: (path: string) => boolean = () => true,
): AsyncGenerator<WalkedEntry> {
  let count = 0;
  for (const entry of walk(root, '', 1, enters)) {
    yield entry;
    if (++count % ENTRIES_PER_TURN === 0) await breathe();
  }
}

function* walk(
  location: string,
  prefix: string,
  depth: number,
  enters: (path: string) => boolean,
): Generator<WalkedEntry> {
  const descriptor = openSync(location, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  const folder = `/proc/self/fd/${descriptor}`;
  try {
    using listing = opendirSync(folder);
    for (let found = listing.readSync(); found; found = listing.readSync()) {
      const path = prefix + found.name;
      const entry = `${folder}/${found.name}`;
      if (path.length > MAX_PATH_LENGTH || depth > MAX_FOLDER_DEPTH) {
        yield { path };
        continue;
      }
      try {
        const stats = lstatSync(entry);
        yield { path, stats, target: stats.isSymbolicLink() ? readlinkSync(entry) : undefined };
        if (stats.isDirectory() && enters(path)) yield* walk(entry, `${path}/`, depth + 1, enters);
      } catch (error) {
        if (!OUT_OF_REACH.has((error as NodeJS.ErrnoException).code ?? '')) throw error;
        yield { path };
      }
    }
  } finally {
    closeSync(descriptor);
  }
}
