import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { serviceUser } from '#toolchain';
import { ConfinedFolder } from './index.ts';

let base: string;
let outside: string;
let folder: ConfinedFolder;

beforeEach(async () => {
  base = await fs.mkdtemp(join(tmpdir(), 'roost-test-'));
  outside = join(base, 'outside');
  folder = new ConfinedFolder(join(base, 'inside'));
  await Promise.all([fs.mkdir(outside), fs.mkdir(folder.path)]);
  await fs.writeFile(join(outside, 'file'), 'secret');
});
afterEach(async () => {
  expect(await fs.readdir(outside)).toEqual(['file']);
  expect(await fs.readFile(join(outside, 'file'), 'utf8')).toBe('secret');
  await fs.rm(base, { recursive: true });
});

test("writes, reads, lists and removes, as the sandbox's user", async () => {
  await folder.write('a/b/é 1.txt', 'first');
  await folder.folder('a').write('b/é 1.txt', 'second');
  expect(String(await folder.read('./a//b/é 1.txt', 6))).toBe('second');
  await expect(folder.read('a/b/é 1.txt', 5)).rejects.toMatchObject({ code: 'file_too_large' });
  expect(await folder.list('a/b')).toMatchObject([{ name: 'é 1.txt', kind: 'file', size: 6 }]);
  for (const path of ['a', 'a/b', 'a/b/é 1.txt']) {
    expect((await fs.stat(join(folder.path, path))).uid).toBe(serviceUser()?.uid ?? process.getuid?.());
  }
  await fs.writeFile(Buffer.concat([Buffer.from(`${folder.path}/a/`), Buffer.of(0xff)]), '');
  await folder.remove('a');
  expect(await folder.stat('a/b')).toBeUndefined();
  expect(await folder.list()).toEqual([]);
  await expect(folder.open('a')).rejects.toMatchObject({ code: 'not_found' });
});

test('a write that fails leaves the old file, and nothing else', async () => {
  await folder.write('file', 'old');
  async function* broken() {
    yield 'new';
    throw new Error('The upload broke');
  }
  await expect(folder.write('file', broken())).rejects.toThrow('upload broke');
  expect(await folder.list()).toMatchObject([{ name: 'file', size: 3 }]);
  expect(String(await folder.read('file', 10))).toBe('old');
});

test.each(['../outside/file', 'a/../../outside/file', '/etc/passwd', 'a\0b', '', 'x'.repeat(300)])(
  'refuses the path %j',
  async (path) => {
    await expect(folder.open(path)).rejects.toMatchObject({ code: 'invalid_path' });
    await expect(folder.remove(path)).rejects.toMatchObject({ code: 'invalid_path' });
  },
);

test('follows no symlink and opens no FIFO', async () => {
  await fs.symlink(outside, join(folder.path, 'to-folder'));
  await fs.symlink(join(outside, 'file'), join(folder.path, 'to-file'));
  execFileSync('mkfifo', [join(folder.path, 'fifo')]);
  const attempts = [
    () => folder.open('to-file'),
    () => folder.open('fifo'),
    () => folder.open('to-folder/file'),
    () => folder.folder('to-folder').open('file'),
    () => folder.stat('to-folder/file'),
    () => folder.list('to-folder'),
    () => folder.write('to-folder/new', ''),
    () => folder.mkdir('to-folder/new'),
    () => folder.remove('to-folder/file'),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 'not_a_plain_file' });
  await folder.write('to-file', 'replaced');
  await folder.remove('to-folder');
  expect(await folder.list()).toMatchObject([{ kind: 'other' }, { name: 'to-file', kind: 'file' }]);
});

test('stays inside when a folder turns into a symlink during a write', async () => {
  async function* swapping() {
    await fs.rename(join(folder.path, 'a'), join(folder.path, 'moved'));
    await fs.symlink(outside, join(folder.path, 'a'));
    yield 'new';
  }
  await folder.write('a/file', swapping());
  expect(String(await folder.read('moved/file', 10))).toBe('new');
});

test('removes folders nested deeper than a path may be', async () => {
  await fs.mkdir(join(folder.path, 'a/'.repeat(600)), { recursive: true });
  await folder.remove('a');
  expect(await folder.list()).toEqual([]);
});
