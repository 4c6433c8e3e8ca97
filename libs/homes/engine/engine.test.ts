import { createHash } from 'node:crypto';
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterAll, expect, test } from 'vitest';
import { BotHome } from '#hermes';
import { openStore } from '#object-store';
import { giveToSandboxUser } from '#sandbox';
import { ensureAgentPrograms } from '#toolchain';
import { capture, type CaptureRequest } from './capture.ts';
import { packsOf, type Snapshot } from './manifest.ts';
import { sparsePacks } from './retention.ts';
import { restore } from './revert.ts';
import { Vault } from './vault.ts';

const folder = mkdtempSync(join(tmpdir(), 'roost-engine-'));
await giveToSandboxUser(folder);
const agentPrefix = await ensureAgentPrograms(console.error);
const store = await openStore({ folder: join(folder, 'objects') });
afterAll(() => rmSync(folder, { recursive: true }));

const noise = (seed: string, bytes: number) =>
  createHash('shake128', { outputLength: bytes }).update(seed).digest();

let count = 0;
function setUp() {
  const botId = `bot-${++count}`;
  const home = new BotHome(join(folder, botId));
  const bench = {
    home,
    vault: new Vault(store, botId, `key of ${botId}`),
    packFolder: join(folder, 'objects/homes', botId),
    snapshot: null as Snapshot | null,
    at: (path: string) => join(home.path, path),
    save: async (more: Partial<CaptureRequest> = {}) => {
      const quota = { bytes: 2 ** 30, entries: 1000 };
      const captured = await capture(bench.vault, home, {
        previous: bench.snapshot,
        fence: 1,
        quota,
        agentPrefix,
        scratchFolder: folder,
        ...more,
      });
      bench.snapshot = captured.saved?.snapshot ?? bench.snapshot;
      return captured;
    },
    restored: async () => {
      const copy = new BotHome(join(folder, `copy-${++count}`));
      await restore(bench.vault, copy, { from: null, to: bench.snapshot });
      return (path: string) => join(copy.path, path);
    },
  };
  return bench;
}

test('an insertion into a large file uploads little more than itself', async () => {
  const { save, at, restored } = setUp();
  const before = noise('large', 48 * 2 ** 20);
  writeFileSync(at('work/large'), before);
  await save();
  const after = Buffer.concat([before.subarray(0, 1000), Buffer.from('inserted'), before.subarray(1000)]);
  writeFileSync(at('work/large'), after);
  expect((await save()).saved!.uploadedBytes).toBeLessThan(after.length / 100);
  expect(readFileSync((await restored())('work/large')).equals(after)).toBe(true);
});

test('a database that is open keeps its committed rows, and a broken one keeps its bytes', async () => {
  const { save, at, restored } = setUp();
  using database = new DatabaseSync(at('work/open.db'));
  database.exec("PRAGMA journal_mode = wal; CREATE TABLE t (x); INSERT INTO t VALUES ('committed')");
  for (const suffix of ['', '-wal', '-shm']) await giveToSandboxUser(at(`work/open.db${suffix}`));
  database.exec("BEGIN; INSERT INTO t VALUES ('not yet')");
  writeFileSync(at('work/broken.db'), 'SQLite format 3\0 and then nonsense');
  await save();
  const copy = await restored();
  expect(readdirSync(copy('work'))).toEqual(['broken.db', 'open.db']);
  using copied = new DatabaseSync(copy('work/open.db'));
  expect(copied.prepare('SELECT x FROM t').all()).toEqual([{ x: 'committed' }]);
  expect(readFileSync(copy('work/broken.db'), 'utf8')).toContain('nonsense');
});

test('a home that stays the same stops making snapshots, and a change of the same size is seen', async () => {
  const { save, at } = setUp();
  writeFileSync(at('work/note'), 'aaa');
  await expect.poll(async () => (await save()).saved).toBeUndefined();
  writeFileSync(at('work/note'), 'bbb');
  expect((await save()).saved!.changes).toEqual([
    { area: 'files', fileCount: 1, files: [{ path: 'work/note', change: 'changed' }] },
  ]);
});

test('too many files are not saved, and unusable names are counted', async () => {
  const { save, at } = setUp();
  writeFileSync(Buffer.concat([Buffer.from(at('work/')), Buffer.from([0xff])]), 'x');
  mkdirSync(at(`work/${'deep/'.repeat(300)}`), { recursive: true });
  expect((await save()).usage.unreadable).toBe(2);
  expect(await save({ quota: { bytes: 1e6, entries: 50 } })).toEqual({
    usage: expect.objectContaining({ entries: 51 }),
  });
});

test('what is left in packs that are mostly garbage moves out of them', async () => {
  const bench = setUp();
  for (const name of ['a', 'b', 'c']) {
    writeFileSync(bench.at(`work/${name}`), name);
    writeFileSync(bench.at('work/scratch'), noise(name, 7 * 2 ** 20));
    await bench.save();
  }
  rmSync(bench.at('work/scratch'));
  await bench.save();
  const packSizes = new Map(
    readdirSync(bench.packFolder).map((pack) => [pack, statSync(join(bench.packFolder, pack)).size]),
  );
  const abandon = await sparsePacks(bench.vault, { current: bench.snapshot, packSizes });
  expect(abandon).toHaveLength(3);
  await bench.save({ abandon });
  expect((await packsOf(bench.vault, bench.snapshot)).filter((pack) => abandon.includes(pack))).toEqual([]);
  for (const pack of abandon) rmSync(join(bench.packFolder, pack));
  expect(readFileSync((await bench.restored())('work/a'), 'utf8')).toBe('a');
});

test('a pack that was tampered with is refused', async () => {
  const { save, at, restored, packFolder } = setUp();
  appendFileSync(at('work/note'), 'true');
  await save();
  const path = join(packFolder, readdirSync(packFolder)[0]);
  const pack = readFileSync(path);
  pack[14] ^= 1;
  writeFileSync(path, pack);
  await expect(restored()).rejects.toMatchObject({ code: 'snapshot_damaged' });
});
