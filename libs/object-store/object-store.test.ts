import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startS3 } from '#test/s3';
import { openStore } from './open-store.ts';
import { StoreSettings } from './settings.ts';

const folder = mkdtempSync(join(tmpdir(), 'roost-store-'));
const s3 = await startS3();
afterAll(async () => {
  await s3.close();
  rmSync(folder, { recursive: true });
});

const open = (env: object) => openStore(StoreSettings.parse({ ROOST_DATA_DIR: folder, ...env }));

test.each([
  ['a folder', {}],
  ['S3', { ...s3.env, ROOST_S3_PREFIX: 'installation' }],
])('%s stores, reads in part, lists and removes', async (_, env) => {
  const store = await open(env);
  const content = randomBytes(9 * 2 ** 20);
  expect(await store.list('homes/a')).toEqual([]);
  await store.put('homes/a/pack', content);
  await store.put('homes/ab/pack', Buffer.from("another bot's"));
  expect((await store.get('homes/a/pack')).equals(content)).toBe(true);
  expect(await store.get('homes/a/pack', { offset: 5_000_000, length: 10 })).toEqual(
    content.subarray(5_000_000, 5_000_010),
  );
  expect(await store.list('homes/a')).toEqual([{ key: 'homes/a/pack', size: content.length }]);
  await store.remove(['homes/a/pack', 'homes/a/never-there']);
  await expect(store.get('homes/a/pack')).rejects.toMatchObject({ code: 'store_unavailable' });
  expect(await store.list('homes/ab')).toHaveLength(1);
});

test('a wrong key is an error, not an empty store', async () => {
  const store = await open({ ...s3.env, ROOST_S3_SECRET_KEY: 'wrong' });
  await expect(store.list('homes/a')).rejects.toMatchObject({ code: 'store_unavailable' });
});

test('half of the S3 settings do not fall back to a folder', () => {
  expect(() => open({ ROOST_S3_URL: s3.env.ROOST_S3_URL })).toThrow('ROOST_S3_BUCKET');
});
