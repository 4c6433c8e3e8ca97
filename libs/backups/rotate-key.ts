import { randomBytes } from 'node:crypto';
import { BACKUP_LOCK } from '#db';
import { conflict, messageOf } from '#errors';
import type { KeyFile } from '#platform';
import { requireSecretsOpen, resealAll } from './sealed-values.ts';
import { openSite, runningProcesses, type Variables } from './site.ts';

export interface RotationSummary {
  keyId: string;
  resealed: number;
  /** Where the new key is. Without a key file, the key is the operator's ROOST_MASTER_KEY. */
  keyFile?: string;
}

/** Each secret is resealed in a statement of its own, so Roost keeps running and a second run carries on. */
export async function rotateKey(variables: Variables): Promise<RotationSummary> {
  await using site = await openSite(variables, 'key rotation');
  const { db, box } = site;
  const { keyFile } = site.settings;
  // Rotations and backups take turns.
  await db.query('SELECT pg_advisory_lock($1)', [BACKUP_LOCK]);
  if ((await runningProcesses(site)).some((name) => name !== box.processName)) {
    throw conflict(
      'keys_differ',
      'An API or a worker is running with another master key, and could not open what is resealed.',
      'Restart every one with the key settings that this command has. See docs/backups.md.',
    );
  }
  await requireSecretsOpen(db, box);
  if (keyFile && !keyFile.read().rotating) await addKey(keyFile);
  const resealed = await resealAll(db, box, box);
  await keyFile?.update({ rotating: undefined });
  return { keyId: box.keyId, resealed, keyFile: keyFile?.path };
}

/** Earlier keys stay, because a process may yet commit something that it sealed a moment ago. */
async function addKey(file: KeyFile): Promise<void> {
  const { masterKey, oldMasterKeys = [] } = file.read();
  await file
    .update({
      masterKey: randomBytes(32).toString('base64'),
      oldMasterKeys: [masterKey, ...oldMasterKeys],
      rotating: true,
    })
    .catch((error: unknown) => {
      throw conflict(
        'key_file_unwritable',
        `${file.path} cannot be replaced (${messageOf(error)}).`,
        'Run this where its folder is writable.',
      );
    });
}
