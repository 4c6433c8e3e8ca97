import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { afterAll, expect, test } from 'vitest';
import { ConfinedFolder } from '#sandbox';
import { extractArchive } from './extract.ts';
import { writeZip } from './write-zip.ts';

const folder = mkdtempSync(join(tmpdir(), 'roost-archives-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function unpack(bytes: Buffer) {
  const place = mkdtempSync(join(folder, 'case-'));
  writeFileSync(join(place, 'archive'), bytes);
  mkdirSync(join(place, 'out'));
  const into = new ConfinedFolder(join(place, 'out'));
  try {
    return {
      ...(await extractArchive(join(place, 'archive'), into, { maxMegabytes: 1, maxEntries: 20 })),
      into,
    };
  } finally {
    expect(readdirSync(place)).toEqual(['archive', 'out']);
  }
}

const zip = (files: Record<string, string | Buffer>) =>
  buffer(
    writeZip(
      Object.entries(files).map(([path, content]) => ({ path, content: () => [Buffer.from(content)] })),
    ),
  );

async function tar(...members: [header: any, content?: string | Buffer][]) {
  const archive = pack();
  for (const [header, content = ''] of members) archive.entry(header, content);
  archive.finalize();
  return gzipSync(await buffer(archive as any));
}

const replaced = (bytes: Buffer, from: string, to: string) =>
  Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');

test('both formats unpack', async () => {
  for (const archive of [await zip({ 'a/é.txt': 'text' }), await tar([{ name: './a/é.txt' }, 'text'])]) {
    const { files, into } = await unpack(archive);
    expect([files, String(await into.read('a/é.txt', 10))]).toEqual([['a/é.txt'], 'text']);
  }
});

test('links and devices are named, not made, so nothing can be written through them', async () => {
  const { skipped, into } = await unpack(
    await tar(
      [{ name: 'up', type: 'symlink', linkname: '..' }],
      [{ name: 'up/planted' }, 'x'],
      [{ name: 'hard', type: 'link', linkname: '../archive' }],
      [{ name: 'device', type: 'character-device' }],
      [{ name: 'pipe', type: 'fifo' }],
    ),
  );
  expect(skipped).toEqual(['up', 'hard', 'device', 'pipe']);
  expect(await into.list()).toMatchObject([{ name: 'up', kind: 'folder' }]);
});

test('paths that lead out are refused', async () => {
  const plain = await zip({ 'xx/planted': 'x' });
  const archives = [
    replaced(plain, 'xx/', '../'),
    replaced(plain, 'xx/', '..\\'),
    await tar([{ name: '../planted' }, 'x']),
    await tar([{ name: join(folder, 'planted') }, 'x']),
  ];
  for (const archive of archives)
    await expect(unpack(archive)).rejects.toMatchObject({ code: 'archive_unsafe' });
});

test('bombs are refused', async () => {
  const zeros = Buffer.alloc(4 * 2 ** 20);
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`file-${index}`, '']));
  const archives = [
    await zip({ zeros }),
    await tar([{ name: 'zeros' }, zeros]),
    await zip(many),
    await zip({ [`${'a/'.repeat(30)}b`]: '' }),
    gzipSync(zeros),
  ];
  for (const archive of archives)
    await expect(unpack(archive)).rejects.toMatchObject({ code: 'archive_too_large' });

  const liar = await zip({ zeros });
  liar.writeUInt32LE(10, liar.indexOf('PK\x01\x02') + 24);
  await expect(unpack(liar)).rejects.toMatchObject({ code: 'archive_damaged' });
});

test('a file that is cut short, or is no archive, says so', async () => {
  for (const archive of [await zip({ a: 'text' }), await tar([{ name: 'a' }, 'text'])]) {
    await expect(unpack(archive.subarray(0, 40))).rejects.toMatchObject({ code: 'archive_damaged' });
  }
  await expect(unpack(Buffer.from(''))).rejects.toMatchObject({ code: 'not_an_archive' });
});
