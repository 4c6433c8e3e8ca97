import { statSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { ByteRange, ObjectStore, StoredObject } from './object-store.ts';

export class FolderStore implements ObjectStore {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async put(key: string, content: Buffer): Promise<void> {
    const path = join(this.#root, key);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, content, { mode: 0o600 });
    // Postgres is about to point at this name, so the name too must survive a power cut.
    await using folder = await open(dirname(path));
    await folder.sync();
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    if (!range) return readFile(join(this.#root, key));
    await using file = await open(join(this.#root, key));
    const { buffer, bytesRead } = await file.read(Buffer.alloc(range.length), { position: range.offset });
    return buffer.subarray(0, bytesRead);
  }

  async list(folder: string): Promise<StoredObject[]> {
    const names = await readdir(join(this.#root, folder)).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    // A name with a dot is an object that is still being written.
    const keys = names.filter((name) => !name.includes('.')).map((name) => `${folder}/${name}`);
    return keys.flatMap((key) => {
      const found = statSync(join(this.#root, key), { throwIfNoEntry: false });
      return found ? [{ key, size: found.size }] : [];
    });
  }

  async remove(keys: string[]): Promise<void> {
    for (const key of keys) await rm(join(this.#root, key), { force: true });
  }
}
