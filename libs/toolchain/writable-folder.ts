import { access, constants, mkdir } from 'node:fs/promises';
import { conflict, messageOf } from '#errors';

/** Makes the folder if need be. `fix` says how to choose another. */
export async function ensureWritableFolder(folder: string, mode: number, fix: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode });
    await access(folder, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw conflict('folder_unwritable', `Roost cannot write to ${folder} (${messageOf(error)}).`, fix);
  }
}
