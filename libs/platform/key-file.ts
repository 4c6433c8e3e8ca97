import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { invalid } from '#errors';

export const masterKey = z.base64().length(44, 'must be 32 bytes in base64: use `openssl rand -base64 32`');

// Loose, because a data folder keeps its other secrets in the same file.
const Keys = z.looseObject({
  version: z.literal(1),
  masterKey,
  /** They only open. */
  oldMasterKeys: z.array(masterKey).optional(),
  /** Set from the moment that a new key is made until everything has been resealed. */
  rotating: z.boolean().optional(),
});
type Keys = z.infer<typeof Keys>;

/** Master keys in a file. It is read at every use, so all processes that share it change keys at the same moment. */
export class KeyFile {
  private last: { text: string; keys: Keys } | undefined;

  constructor(readonly path: string) {
    this.read();
  }

  read(): Keys {
    try {
      const text = readFileSync(this.path, 'utf8');
      if (text !== this.last?.text) this.last = { text, keys: Keys.parse(JSON.parse(text)) };
      return this.last.keys;
    } catch {
      // A parser's own message could quote the key.
      throw invalid(
        'key_file_unreadable',
        `The key file ${this.path} is missing or damaged.`,
        'Check ROOST_KEY_FILE. See docs/backups.md.',
      );
    }
  }

  /** The file keeps its owner and its mode. */
  async update(change: Partial<Keys>): Promise<void> {
    await writeFileAtomic(this.path, JSON.stringify({ ...this.read(), ...change }, null, 2));
    // Postgres is about to depend on the new key, so the rename too must survive a power cut.
    await using folder = await open(dirname(this.path));
    await folder.sync();
  }
}
