import type { BotHome } from '#hermes';
import { type ConfinedFolder, giveToSandboxUser, runSandboxed, SANDBOX_HOME } from '#sandbox';

/** Files that SQLite keeps beside a database. They belong to that very file, and corrupt any other copy of it. */
export const SIDECARS = ['-wal', '-shm', '-journal'];
export const SQLITE_HEADER = Buffer.from('SQLite format 3\0');

const TIMEOUT_MS = 10 * 60_000;
const ROOM_TO_GROW = 64 * 2 ** 20;
/** The worker's limits on sandboxes do not reach into the snapshot thread. */
const MEMORY_KILOBYTES = 512 * 1024;

// The read transaction keeps one view of the database, so that a busy writer cannot make the copy start over.
const SCRIPT = `number=0
while IFS= read -r -d '' kilobytes && IFS= read -r -d '' path; do
  (ulimit -f "$kilobytes" -d ${MEMORY_KILOBYTES} && [ -f "$path" ] && exec sqlite3 -init /dev/null -bail -readonly -cmd '.timeout 2000' "$path" \\
    'BEGIN; SELECT count(*) FROM sqlite_schema' ".backup --async /copies/draft-$number" </dev/null) &&
    mv "/copies/draft-$number" "/copies/$number"
  number=$((number + 1))
done </run/databases
exit 0`;

/** Copies databases with SQLite's backup API into `folder`, as `0`, `1` and so on. One that it cannot read has no copy. */
export async function copyDatabases(
  agentPrefix: string,
  home: BotHome,
  databases: { path: string; bytes: number }[],
  folder: string,
): Promise<void> {
  const list = databases.map(
    ({ path, bytes }) => `${Math.ceil((bytes + ROOM_TO_GROW) / 1024)}\0${SANDBOX_HOME}/${path}\0`,
  );
  await giveToSandboxUser(folder);
  const mounts = [...(await home.mounts()), { source: folder, target: '/copies', writable: true }];
  const files = { '/run/databases': list.join('') };
  const options = {
    agentPrefix,
    command: '/bin/bash',
    args: ['--norc', '-c', SCRIPT],
    mounts,
    files,
    unlimitedDisk: true,
  };
  if (!(await runSandboxed(options, TIMEOUT_MS)))
    throw new Error("Copying a home's databases did not finish.");
}

export async function removeSidecars(folder: ConfinedFolder, database: string): Promise<void> {
  for (const suffix of SIDECARS) await folder.remove(database + suffix);
}
