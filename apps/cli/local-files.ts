import { createWriteStream, openAsBlob } from 'node:fs';
import { access, constants, open, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { invalid, messageOf, unavailable } from '#errors';
import { unreadable } from './input.ts';

/** For sending a file without reading it all into memory. */
export async function openForUpload(path: string): Promise<Blob> {
  try {
    await access(path, constants.R_OK);
    if (!(await stat(path)).isFile()) throw new Error('it is not a file');
    return await openAsBlob(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** `-` is standard output. It replaces no file, and leaves no half of one. */
export async function saveDownload({ body }: Response, path: string): Promise<void> {
  if (path === '-') return pipeline(body ?? [], process.stdout, { end: false });
  const file = await open(path, 'wx', 0o600).catch(async (error: unknown) => {
    await body?.cancel();
    throw invalid('file_unwritable', `${path} cannot be made (${messageOf(error)}).`, 'Choose another path.');
  });
  await pipeline(body ?? [], createWriteStream('', { fd: file })).catch(async (error: unknown) => {
    await rm(path);
    throw unavailable('download_failed', `The download broke off (${messageOf(error)}).`, 'Try again.');
  });
}
