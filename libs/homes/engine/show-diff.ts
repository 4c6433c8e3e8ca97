import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { structuredPatch } from 'diff';
import type { FileArea, FileDiff } from '#contracts/homes';
import { changedFile, type Difference, differences, isShown } from './compare.ts';
import { type Entry, readManifest, type Snapshot } from './manifest.ts';
import type { Vault } from './vault.ts';

const MAX_FILES = 200;
const MAX_TEXT_BYTES = 256 * 1024;
const MAX_TOTAL_BYTES = 2 * 2 ** 20;
const MAX_EDITED_LINES = 2000;

export async function showDiff(
  vault: Vault,
  request: { before: Snapshot | null; after: Snapshot; area?: FileArea },
): Promise<FileDiff[]> {
  const [before, after] = await Promise.all([
    readManifest(vault, request.before),
    readManifest(vault, request.after),
  ]);
  const shown: FileDiff[] = [];
  let room = MAX_TOTAL_BYTES;
  for (const found of differences(before.entries, after.entries, request.area)
    .filter(isShown)
    .slice(0, MAX_FILES)) {
    const size = Math.max(found.before?.size ?? 0, found.after?.size ?? 0);
    const fits = size <= Math.min(MAX_TEXT_BYTES, room);
    if (fits) room -= size;
    shown.push({ ...changedFile(found), patch: fits ? await patchOf(vault, found) : null });
  }
  return shown;
}

async function patchOf(vault: Vault, { before, after }: Difference): Promise<string | null> {
  const [was, is] = await Promise.all([textOf(vault, before), textOf(vault, after)]);
  if (was === undefined || is === undefined) return null;
  const patch = structuredPatch('', '', was, is, '', '', { context: 3, maxEditLength: MAX_EDITED_LINES });
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  return lines?.join('\n') ?? null;
}

async function textOf(vault: Vault, entry: Entry | undefined): Promise<string | undefined> {
  if (entry?.target) return `A link to ${entry.target}\n`;
  const content = await buffer(vault.readAll(entry?.chunks ?? []));
  // Hermes ends no memory with a newline, so each new one would also show the one before it as changed.
  return isUtf8(content) && !content.includes(0)
    ? content.toString().replace(/(?<=[^\n])$/, '\n')
    : undefined;
}
