import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { join, relative } from 'node:path';
import { forbidden, invalid, notFound, RoostError, tooLarge } from '#errors';
import { giveToSandboxUser } from './sandbox-user.ts';

export interface FolderEntry {
  name: string;
  /** `other` is a symlink, device, FIFO or socket, which can only be listed, replaced and removed. */
  kind: 'file' | 'folder' | 'other';
  size: number;
  modifiedAt: Date;
}

export const MAX_FOLDER_DEPTH = 256;
export const MAX_FOLDER_ENTRIES = 100_000;

/** Linux's flag for a descriptor that names a file without opening it. Node has no constant for it. */
export const O_PATH = 0o10_000_000;

const pathOf = (handle: fs.FileHandle): string => `/proc/self/fd/${handle.fd}`;
const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;
const ignoring =
  (code: string) =>
  (error: unknown): undefined => {
    if (codeOf(error) !== code) throw error;
  };

/**
 * Access from outside to a folder that untrusted code may be changing at the same moment. Each path is
 * walked one name at a time from the descriptor of the folder above, so that no symlink is ever followed.
 */
export class ConfinedFolder {
  readonly path: string;
  readonly #root: string;
  readonly #base: string[];
  readonly #pinned: string[];

  /** `root` itself is trusted. `pinned` paths, relative to it, can be neither replaced nor removed. */
  constructor(root: string, { base = '', pinned = [] }: { base?: string; pinned?: string[] } = {}) {
    this.#root = root;
    this.#base = namesIn(base);
    this.#pinned = pinned;
    this.path = join(root, ...this.#base);
  }

  folder(path: string): ConfinedFolder {
    const base = relative(this.#root, join(this.path, ...namesIn(path)));
    return new ConfinedFolder(this.#root, { base, pinned: this.#pinned });
  }

  /** Opens a regular file for reading. The caller closes it. */
  open(path: string): Promise<fs.FileHandle> {
    return this.#atEntry(path, false, async (entry) => {
      const named = await fs.open(entry, O_PATH | constants.O_NOFOLLOW);
      try {
        if (!(await named.stat()).isFile()) throw notPlain(path);
        return await fs.open(pathOf(named), constants.O_RDONLY | constants.O_NONBLOCK);
      } finally {
        await named.close();
      }
    });
  }

  async read(path: string, maxBytes: number): Promise<Buffer> {
    const file = await this.open(path);
    // One byte past the limit, because the file may grow after its size is known.
    const content = Buffer.concat(await file.createReadStream({ end: maxBytes }).toArray());
    if (content.length <= maxBytes) return content;
    throw tooLarge('file_too_large', `"${path}" is larger than ${maxBytes} bytes.`, 'Use a smaller file.');
  }

  /** Creates or replaces a file in one step, with any folders above it. */
  async write(
    path: string,
    content: string | Uint8Array | AsyncIterable<string | Uint8Array>,
    { mode = 0o644, modifiedAt, flush }: { mode?: number; modifiedAt?: Date; flush?: boolean } = {},
  ): Promise<void> {
    this.#refusePinned(path);
    await this.#atEntry(path, true, async (entry, folder) => {
      const draft = `${folder}/.roost-${randomUUID()}`;
      const file = await fs.open(draft, 'wx', mode & 0o777);
      try {
        await giveToSandboxUser(file);
        await fs.writeFile(file, content);
        if (modifiedAt) await file.utimes(modifiedAt, modifiedAt);
        if (flush) await file.sync();
        await fs.rename(draft, entry);
      } catch (error) {
        await fs.unlink(draft).catch(ignoring('ENOENT'));
        throw error;
      } finally {
        await file.close();
      }
    });
  }

  /** Makes a symlink where nothing is. Only a sandbox will ever follow it. */
  async link(path: string, target: string): Promise<void> {
    await this.#atEntry(path, true, async (entry) => {
      await fs.symlink(target, entry);
      await giveToSandboxUser(entry);
    });
  }

  /** Creates an empty file, unless something is there already. */
  async touch(path: string): Promise<void> {
    await this.#atEntry(path, true, async (entry) => {
      const file = await fs.open(entry, 'wx', 0o644).catch(ignoring('EEXIST'));
      if (file) await giveToSandboxUser(file).finally(() => file.close());
    });
  }

  list(path = ''): Promise<FolderEntry[]> {
    return this.#inFolder(path, namesIn(path), false, async (folder) => {
      const entries: FolderEntry[] = [];
      for await (const { name } of await fs.opendir(folder)) {
        const stats = await fs.lstat(`${folder}/${name}`).catch(ignoring('ENOENT'));
        if (stats && entries.push(entryOf(name, stats)) > MAX_FOLDER_ENTRIES) {
          const message = `"${path}" has more than ${MAX_FOLDER_ENTRIES} entries.`;
          throw tooLarge('folder_too_large', message, 'Ask the bot to spread them over several folders.');
        }
      }
      return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    });
  }

  /** Undefined if nothing is there. */
  async stat(path: string): Promise<FolderEntry | undefined> {
    const name = namesIn(path).at(-1);
    const found = name
      ? this.#atEntry(path, false, async (entry) => entryOf(name, await fs.lstat(entry)))
      : this.#inFolder(path, [], false, async (folder) => entryOf('', await fs.stat(folder)));
    return found.catch(ignoring('not_found'));
  }

  /** Creates a folder with any above it. A `mode` also applies to one that exists. */
  async mkdir(path: string, { mode }: { mode?: number } = {}): Promise<void> {
    await this.#inFolder(path, namesIn(path), true, async (folder) => {
      if (mode !== undefined) await fs.chmod(folder, mode & 0o777);
    });
  }

  /** Removes a file or a whole folder, if it is there. */
  async remove(path: string): Promise<void> {
    this.#refusePinned(path);
    await this.#atEntry(path, false, (entry) => removeEntry(Buffer.from(entry))).catch(ignoring('not_found'));
  }

  #refusePinned(path: string): void {
    const fromRoot = [...this.#base, ...namesIn(path)].join('/');
    if (!this.#pinned.includes(fromRoot)) return;
    throw forbidden('file_managed', `"${path}" is managed by Roost.`, "Change the bot's settings instead.");
  }

  async #atEntry<T>(
    path: string,
    create: boolean,
    use: (entry: string, folder: string) => Promise<T>,
  ): Promise<T> {
    const names = namesIn(path);
    const last = names.pop();
    if (!last) throw badPath(path);
    return this.#inFolder(path, names, create, (folder) => use(`${folder}/${last}`, folder));
  }

  async #inFolder<T>(
    path: string,
    names: string[],
    create: boolean,
    use: (folder: string) => Promise<T>,
  ): Promise<T> {
    let folder: fs.FileHandle | undefined;
    try {
      folder = await fs.open(this.#root, O_PATH | constants.O_DIRECTORY);
      for (const name of [...this.#base, ...names]) {
        const above: fs.FileHandle = folder;
        folder = await openFolder(`${pathOf(above)}/${name}`, create);
        await above.close();
      }
      return await use(pathOf(folder));
    } catch (error) {
      throw explain(error, path);
    } finally {
      await folder?.close();
    }
  }
}

async function openFolder(entry: string | Buffer, create: boolean): Promise<fs.FileHandle> {
  const created = create && (await fs.mkdir(entry).then(() => true, ignoring('EEXIST')));
  const folder = await fs.open(entry, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  if (created) await giveToSandboxUser(`${pathOf(folder)}/.`);
  return folder;
}

/**
 * Names stay bytes here, because one that is not UTF-8 must be removable too. What lies too deep is first
 * moved up into `top`, so that no nesting can use up descriptors or make a folder impossible to remove.
 */
async function removeEntry(
  entry: Buffer,
  depth = 0,
  top?: { path: string; refilled: boolean },
): Promise<void> {
  if (await fs.unlink(entry).then(() => true, ignoring('EISDIR'))) return;
  const folder = await openFolder(entry, false);
  try {
    await fs.chmod(pathOf(folder), 0o700);
    if (top && depth > MAX_FOLDER_DEPTH) {
      top.refilled = true;
      return await fs.rename(entry, `${top.path}/${randomUUID()}`);
    }
    const outermost = top ?? { path: pathOf(folder), refilled: false };
    const prefix = Buffer.from(`${pathOf(folder)}/`);
    do {
      if (!top) outermost.refilled = false;
      for (const name of await fs.readdir(prefix, 'buffer')) {
        await removeEntry(Buffer.concat([prefix, name]), depth + 1, outermost).catch(ignoring('ENOENT'));
      }
    } while (!top && outermost.refilled);
  } finally {
    await folder.close();
  }
  await fs.rmdir(entry);
}

function namesIn(path: string): string[] {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  const escapes = path.startsWith('/') || names.includes('..');
  if (escapes || path.includes('\0') || names.length > MAX_FOLDER_DEPTH) throw badPath(path);
  return names;
}

function entryOf(name: string, stats: Stats): FolderEntry {
  const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other';
  return { name, kind, size: stats.size, modifiedAt: stats.mtime };
}

function badPath(path: string): RoostError {
  return invalid(
    'invalid_path',
    `${JSON.stringify(path.slice(0, 200))} is not a path inside the folder.`,
    `Give a relative path without "..", of at most ${MAX_FOLDER_DEPTH} names of at most 255 bytes.`,
  );
}

function notPlain(path: string): RoostError {
  return invalid(
    'not_a_plain_file',
    `"${path}" is, or leads through, a link or another kind of file than expected.`,
    'Use the path of the real file.',
  );
}

function explain(error: unknown, path: string): unknown {
  if (error instanceof RoostError) return error;
  switch (codeOf(error)) {
    case 'ENOENT':
      return notFound('file');
    case 'ENAMETOOLONG':
      return badPath(path);
    case 'ELOOP':
    case 'ENOTDIR':
    case 'EISDIR':
      return notPlain(path);
    case 'EACCES':
      return forbidden(
        'file_closed',
        `The permissions of "${path}" forbid that.`,
        'Ask the bot to change them.',
      );
    default:
      return error;
  }
}
