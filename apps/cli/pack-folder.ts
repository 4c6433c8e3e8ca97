import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { backup, DatabaseSync } from 'node:sqlite';
import { pipeline } from 'node:stream/promises';
import { type ArchiveFile, writeZip } from '#archives';
import { type ChecklistItem, MAX_IMPORT_FILES } from '#contracts/transfer';
import { tooLarge } from '#errors';
import {
  findHermesFolder,
  isWorthSending,
  mayHoldSomethingToSend,
  SIGNS_OF_HERMES,
  STOCK_FILES,
  whyLeftOut,
} from '#hermes';

/** Archives what an import can use of a Hermes folder on this machine. Its tokens never leave. */
export async function packFolder(
  folder: string,
  scratch: string,
): Promise<{ archive: string; leftOut: ChecklistItem[] }> {
  findHermesFolder(SIGNS_OF_HERMES.filter((path) => existsSync(join(folder, path))));
  const files: ArchiveFile[] = [];
  const leftOut = new Map<string, ChecklistItem>();
  for await (const { path, mode } of walk(folder, '', [])) {
    const isSent = mode !== undefined && isWorthSending(path);
    const isSkippedLink = !isSent && isWorthSending(path);
    const reason = isSkippedLink
      ? { subject: path, message: 'It is a link or a special file.' }
      : whyLeftOut(path);
    if (reason && !isSent) leftOut.set(reason.subject, { kind: 'left_out', ...reason });
    if (!isSent) continue;
    const source =
      path === STOCK_FILES.history ? await copyDatabase(join(folder, path), scratch) : join(folder, path);
    if (files.push({ path, mode, content: () => createReadStream(source) }) > MAX_IMPORT_FILES) {
      throw tooLarge(
        'archive_too_large',
        `${folder} has more than ${MAX_IMPORT_FILES} files.`,
        'Use `hermes backup`, which leaves packages out.',
      );
    }
  }
  const archive = join(scratch, 'hermes.zip');
  await pipeline(writeZip(files), createWriteStream(archive));
  return { archive, leftOut: [...leftOut.values()] };
}

/** People link their persona and skills in from elsewhere, so those links are followed. Only a file has a mode. */
async function* walk(
  root: string,
  prefix: string,
  above: string[],
): AsyncGenerator<{ path: string; mode?: number }> {
  const real = await realpath(join(root, prefix));
  if (above.includes(real)) return;
  for (const entry of await readdir(real, { withFileTypes: true })) {
    const path = prefix + entry.name;
    // Deeper down, the agent may have planted a link to a private file.
    const follows = !entry.isSymbolicLink() || !prefix || existsSync(join(root, path, 'SKILL.md'));
    const stats = follows ? await stat(join(root, path)).catch(() => undefined) : undefined;
    if (stats?.isDirectory() && mayHoldSomethingToSend(path)) yield* walk(root, `${path}/`, [...above, real]);
    else yield { path, mode: stats?.isFile() ? stats.mode & 0o777 : undefined };
  }
}

/** Hermes may be writing to it. One that SQLite cannot read goes as it is, and the checklist says so. */
async function copyDatabase(path: string, scratch: string): Promise<string> {
  const copy = join(scratch, STOCK_FILES.history);
  try {
    using database = new DatabaseSync(path, { readOnly: true });
    await backup(database, copy, { rate: 2 ** 30 });
    return copy;
  } catch {
    return path;
  }
}
