import { lchownSync, mkdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { invalid } from '#errors';
import { ConfinedFolder, type Mount, SANDBOX_HOME } from '#sandbox';
import { serviceUser } from '#toolchain';
import { HERMES_FOLDER, SANDBOX_WORK_DIR, WORK_FOLDER } from './layout.ts';
import { GENERATED_FILES } from './settings.ts';

const PLUGINS_FOLDER = `${HERMES_FOLDER}/plugins`;
const WRITABLE_FOLDERS = [HERMES_FOLDER, WORK_FOLDER];
const PLACEHOLDERS = GENERATED_FILES.map((name) => `${HERMES_FOLDER}/${name}`);

/**
 * Mounting follows symlinks, so a bot must never be able to put one at these paths. Each is a mount point
 * in every sandbox on the home, and the kernel lets nothing inside rename or remove a mount point.
 */
export const PINNED_PATHS: readonly string[] = [...WRITABLE_FOLDERS, PLUGINS_FOLDER, ...PLACEHOLDERS];

/** One bot's files. All of them are untrusted: reach them through these folders, not through `path`. */
export class BotHome {
  readonly path: string;
  readonly root: ConfinedFolder;
  /** The bot's working folder. */
  readonly work: ConfinedFolder;
  /** Hermes's memory, skills and history. */
  readonly hermes: ConfinedFolder;

  constructor(path: string) {
    this.path = path;
    this.root = new ConfinedFolder(path, { pinned: [...PINNED_PATHS] });
    this.work = this.root.folder(WORK_FOLDER);
    this.hermes = this.root.folder(HERMES_FOLDER);
    for (const folder of ['', ...WRITABLE_FOLDERS]) createOwnedFolder(join(path, folder));
  }

  /** The path within `root` of a path as the bot spells it, or undefined if that is outside the home. */
  relativePath(spelled: string): string | undefined {
    const absolute = posix.resolve(SANDBOX_WORK_DIR, spelled.replace(/^~(?=\/|$)/, SANDBOX_HOME));
    const path = posix.relative(SANDBOX_HOME, absolute);
    return path === '..' || path.startsWith('../') ? undefined : path;
  }

  /** What every sandbox that runs the bot's code on this home must mount, once any damage is repaired. */
  async mounts(): Promise<Mount[]> {
    const unpinned = new ConfinedFolder(this.path);
    const ensure = async (path: string, kind: 'file' | 'folder'): Promise<void> => {
      const found = await unpinned.stat(path);
      if (found && found.kind !== kind) await unpinned.remove(path);
      await (kind === 'file' ? unpinned.touch(path) : unpinned.mkdir(path, { mode: 0o700 }));
    };
    await unpinned.mkdir('', { mode: 0o700 });
    await Promise.all(WRITABLE_FOLDERS.map((path) => ensure(path, 'folder')));
    await Promise.all([
      ensure(PLUGINS_FOLDER, 'folder'),
      ...PLACEHOLDERS.map((path) => ensure(path, 'file')),
    ]);
    return ['', ...PINNED_PATHS].map((path) => ({
      source: join(this.path, path),
      target: posix.join(SANDBOX_HOME, path),
      writable: path === '' || WRITABLE_FOLDERS.includes(path),
    }));
  }
}

export function homePath(homesDir: string, botId: string): string {
  if (/^[\w-]{1,128}$/.test(botId)) return join(homesDir, botId);
  throw invalid('invalid_bot_id', 'That is not the id of a bot.', 'Use letters, digits, "-" and "_" only.');
}

function createOwnedFolder(path: string): void {
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return;
    throw error;
  }
  const user = serviceUser();
  if (user) lchownSync(path, user.uid, user.gid);
}
