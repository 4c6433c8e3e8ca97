import pLimit from 'p-limit';
import type { FileArea } from '#contracts/homes';
import { conflict, RoostError } from '#errors';
import type { BotHome } from '#hermes';
import { type Difference, differences, isSame, isShown } from './compare.ts';
import { removeSidecars } from './databases.ts';
import { type Entry, readManifest, type Snapshot } from './manifest.ts';
import type { Vault } from './vault.ts';

export interface UndoRequest {
  current: Snapshot | null;
  before: Snapshot | null;
  after: Snapshot;
  area: FileArea;
  force: boolean;
}

const MANY_FILES = 20;

/** Turns a home that holds `from` into `to`. Nothing else may be using it. */
export async function restore(
  vault: Vault,
  home: BotHome,
  { from, to }: { from: Snapshot | null; to: Snapshot | null },
): Promise<void> {
  const [held, wanted] = await Promise.all([readManifest(vault, from), readManifest(vault, to)]);
  await apply(vault, home, differences(held.entries, wanted.entries));
}

/** Takes back one area's change, and leaves every other file as it is now. */
export async function undo(vault: Vault, home: BotHome, request: UndoRequest): Promise<void> {
  const read = async (snapshot: Snapshot | null): Promise<Map<string, Entry>> =>
    (await readManifest(vault, snapshot)).entries;
  const [current, before, after] = await Promise.all([
    read(request.current),
    read(request.before),
    read(request.after),
  ]);
  const steps = differences(before, after, request.area)
    .map(({ path }) => ({ path, before: current.get(path), after: before.get(path) }))
    .filter((step) => !isSame(step.before, step.after));
  if (!steps.some(isShown))
    throw conflict('already_undone', 'These files are already as they were.', 'Nothing needs doing.');

  const clashes = steps.filter((step) => isShown(step) && !isSame(step.before, after.get(step.path)));
  if (clashes.length > 0 && !request.force) {
    const names = clashes
      .slice(0, 3)
      .map(({ path }) => path)
      .join(', ');
    throw conflict(
      'changed_since',
      `${names}${clashes.length > 3 ? ` and ${clashes.length - 3} more` : ''} changed again later, and undoing this would lose that too.`,
      'Undo the later change first, edit by hand, or undo anyway.',
    );
  }
  await apply(vault, home, steps);
}

async function apply(vault: Vault, home: BotHome, steps: Difference[]): Promise<void> {
  if (steps.length > MANY_FILES) vault.readWholePacks();
  for (const step of steps.toReversed()) await clear(home, step);
  const wanted = steps.flatMap(({ after }) => after ?? []);
  for (const { path, kind, mode } of wanted)
    if (kind === 'folder') await home.root.mkdir(path, { mode: mode | 0o700 });

  // Flushed, or a power cut could leave empty files in a copy that is labelled as whole.
  const write = async ({ path, kind, target, chunks, mode, modifiedMs = 0 }: Entry): Promise<void> => {
    if (target) await home.root.link(path, target);
    if (kind === 'file')
      await home.root.write(path, vault.readAll(chunks), {
        mode,
        modifiedAt: new Date(modifiedMs),
        flush: true,
      });
  };
  // Settled, so that nothing is still being written when a failure is reported.
  const limit = pLimit({ concurrency: 4, rejectOnClear: true });
  const failures: unknown[] = [];
  const stop = (error: unknown): void => {
    failures.push(error);
    limit.clearQueue();
  };
  await Promise.allSettled(wanted.map((entry) => limit(() => write(entry).catch(stop))));
  if (failures.length > 0) throw failures[0];
}

async function clear({ root }: BotHome, { path, before, after }: Difference): Promise<void> {
  if (!before) return;
  if (before.isDatabase) await removeSidecars(root, path);
  // Writing replaces a file in one step.
  if (before.kind === 'file' && after?.kind === 'file') return;
  if (before.kind === 'folder' && !after) {
    const inside = await root.list(path).catch((error: unknown) => {
      if (error instanceof RoostError) return [path];
      throw error;
    });
    // It holds something that is not part of this change.
    if (inside.length > 0) return;
  }
  await root.remove(path);
}
