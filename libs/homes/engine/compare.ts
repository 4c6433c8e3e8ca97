import type { ChangedFile, FileArea } from '#contracts/homes';
import { areaOf } from '#hermes';
import { byPath, type Entry } from './manifest.ts';

export interface Difference {
  path: string;
  before?: Entry;
  after?: Entry;
}

/** What changed in one area of a home. */
export interface AreaChange {
  area: FileArea;
  fileCount: number;
  /** The first few. */
  files: ChangedFile[];
}

const FILES_NAMED = 5;

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b || a === b) return a === b;
  if (a.kind !== b.kind || a.target !== b.target || a.chunks.length !== b.chunks.length) return false;
  return (a.mode & 0o100) === (b.mode & 0o100) && a.chunks.every(([id], at) => id === b.chunks[at]?.[0]);
}

/** In order of path. Without an area, Hermes's own files count too. */
export function differences(
  before: Map<string, Entry>,
  after: Map<string, Entry>,
  area?: FileArea,
): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => !isSame(before.get(path), after.get(path)) && (!area || areaOf(path) === area))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .sort(byPath);
}

/** Folders that come and go, and Hermes's own files, are nothing to show. */
export function isShown({ path, before, after }: Difference): boolean {
  return areaOf(path) !== undefined && [before, after].some((entry) => entry && entry.kind !== 'folder');
}

export function changedFile({ path, before, after }: Difference): ChangedFile {
  return { path, change: before && after ? 'changed' : after ? 'added' : 'removed' };
}

export function changesByArea(all: Difference[]): AreaChange[] {
  return [...Map.groupBy(all.filter(isShown), ({ path }) => areaOf(path) as FileArea)].map(
    ([area, found]) => ({
      area,
      fileCount: found.length,
      files: found.slice(0, FILES_NAMED).map(changedFile),
    }),
  );
}
