import { mkdir, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { conflict, invalid, messageOf, RoostError, tooLarge } from '#errors';

export const MAX_TEXT_BYTES = 4 * 1024 * 1024;

/** UTF-8, or the UTF-16 that Windows shells write. Anything else is refused, since saving would damage it. */
export function decodeText(bytes: Uint8Array, label: string): string {
  const encoding = { 0xff: 'utf-16le', 0xfe: 'utf-16be' }[bytes[0] ?? 0] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw invalid('not_utf8', `${label} is not UTF-8 text.`, 'Save it again with the encoding UTF-8.');
  }
}

function fileError(verb: string, path: string, error: unknown): RoostError {
  if (error instanceof RoostError) return error;
  return invalid(
    'file_unusable',
    `Roost cannot ${verb} ${path}: ${messageOf(error)}`,
    'Check the path, its permissions and the free space.',
  );
}

/** Undefined if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  try {
    if ((await stat(path)).size > MAX_TEXT_BYTES)
      throw tooLarge('file_too_large', `${path} is larger than 4 MB.`, 'Check that it is the right file.');
    return decodeText(await readFile(path), path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw fileError('read', path, error);
  }
}

/** Atomic. It writes through a symlink, and an existing file keeps its owner and, unless `mode` is given, its mode. */
export async function writeText(path: string, text: string, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(path, text, { mode }).catch((error: unknown) => {
    throw fileError('write', path, error);
  });
}

/** Excludes other Roost processes. A lock that a crash left behind is taken over after 20 s. */
export async function withFileLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  let release: () => Promise<void>;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    const retries = { retries: 300, minTimeout: 10, maxTimeout: 200, randomize: true };
    release = await lockfile.lock(path, { realpath: false, stale: 20_000, retries, onCompromised: () => {} });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw fileError('lock', path, error);
    throw conflict(
      'file_locked',
      `Another process has held ${path} for a minute.`,
      'Try again when it has finished.',
    );
  }
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}

/** Reads, changes and saves under the lock. A new file is readable by its owner only. */
export function updateText(path: string, change: (text: string) => string, mode?: number): Promise<void> {
  return withFileLock(path, async () => {
    const before = await readText(path);
    const after = change(before ?? '');
    if (after !== before) await writeText(path, after, before === undefined ? 0o600 : mode);
  });
}
