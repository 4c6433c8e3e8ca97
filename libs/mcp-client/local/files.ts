import { randomUUID } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parseJson } from '../json.ts';
import type { SavedTools, ToolStore } from '../ports.ts';
import type { KeepText } from '../tools/result.ts';

export function fileToolStore(path: string): ToolStore {
  return {
    load: async () => parseJson(await readFile(path, 'utf8').catch(() => '')) as SavedTools | undefined,
    async save(tools) {
      const { default: writeFileAtomic } = await import('write-file-atomic');
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFileAtomic(path, JSON.stringify(tools), { mode: 0o600, fsync: false });
    },
  };
}

/** Keeps the whole text of each cut result as a file that only its owner can read. */
export function keepInFolder(folder: string): KeepText {
  return async (text) => {
    const path = join(folder, `${randomUUID()}.txt`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(path, text, { mode: 0o600, flag: 'wx' });
    return `The whole result is in ${path}.`;
  };
}
