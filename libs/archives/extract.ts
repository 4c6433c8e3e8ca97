import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { crc32, createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { getFileNameLowLevel, openPromise } from 'yauzl';
import { invalid, messageOf, RoostError, tooLarge } from '#errors';
import type { ConfinedFolder } from '#sandbox';

interface ArchiveLimits {
  /** Unpacked, all files together. */
  maxMegabytes: number;
  maxEntries: number;
}

interface Member {
  path: string;
  kind: 'file' | 'folder' | 'other';
  mode: number;
  size: number;
  content(): AsyncIterable<Buffer>;
}

const MAX_DEPTH = 64;
const MAX_PATH_LENGTH = 1000;
// A tar's headers and padding.
const OVERHEAD_PER_ENTRY = 2048;
const TYPE_BITS = 0o170_000;
const REGULAR_FILE = 0o100_000;

/** Unpacks the regular files of a ZIP or a .tar.gz. Links and devices are only named, as `skipped`. */
export async function extractArchive(
  archive: string,
  into: ConfinedFolder,
  limits: ArchiveLimits,
): Promise<{ files: string[]; skipped: string[] }> {
  const files = new Set<string>();
  const folders = new Set<string>();
  const skipped: string[] = [];
  let count = 0;
  let bytes = 0;
  try {
    for await (const member of await membersOf(archive, limits)) {
      const names = namesOf(member.path);
      const path = names.join('/');
      bytes += member.size;
      if (member.kind === 'file')
        for (let end = 1; end < names.length; end++) folders.add(names.slice(0, end).join('/'));
      if (
        Math.max(++count, files.size + folders.size) > limits.maxEntries ||
        bytes > limits.maxMegabytes * 2 ** 20
      ) {
        throw tooBig(limits);
      }
      if (member.kind === 'other') skipped.push(path);
      if (member.kind !== 'file') continue;
      await into.write(path, member.content(), { mode: member.mode & 0o100 ? 0o755 : 0o644 });
      files.add(path);
    }
  } catch (error) {
    if (error instanceof RoostError || (error as NodeJS.ErrnoException).syscall) throw error;
    throw invalid('archive_damaged', `The archive cannot be read (${messageOf(error)}).`, 'Make it again.');
  }
  return { files: [...files], skipped };
}

async function membersOf(archive: string, limits: ArchiveLimits): Promise<AsyncIterable<Member>> {
  const magic = (await buffer(createReadStream(archive, { end: 1 }))).toString('hex');
  if (magic === '504b') return zipMembers(archive);
  if (magic === '1f8b') return tarMembers(archive, limits);
  throw invalid('not_an_archive', 'The file is neither a ZIP nor a .tar.gz archive.', 'Choose one of those.');
}

async function* zipMembers(archive: string): AsyncGenerator<Member> {
  // The library fails a file that unpacks to more than it declares.
  const zip = await openPromise(archive, { decodeStrings: false, validateEntrySizes: true });
  for await (const entry of zip.eachEntry()) {
    // Many programs write UTF-8 names without the flag that says so.
    const flags = entry.generalPurposeBitFlag | (entry.fileNameRaw.toString().includes('\uFFFD') ? 0 : 0x800);
    const path = getFileNameLowLevel(flags, entry.fileNameRaw, entry.extraFields, false);
    const mode = entry.externalFileAttributes >>> 16;
    const isFile = [0, REGULAR_FILE].includes(mode & TYPE_BITS);
    yield {
      path,
      kind: path.endsWith('/') ? 'folder' : isFile ? 'file' : 'other',
      mode,
      size: entry.uncompressedSize,
      async *content() {
        let checksum = 0;
        for await (const piece of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
          checksum = crc32(piece, checksum);
          yield piece;
        }
        if (checksum !== entry.crc32) throw new Error(`${path} is damaged`);
      },
    };
  }
}

async function* tarMembers(archive: string, limits: ArchiveLimits): AsyncGenerator<Member> {
  const bounded = async function* (pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let room = limits.maxMegabytes * 2 ** 20 + limits.maxEntries * OVERHEAD_PER_ENTRY;
    for await (const piece of pieces) {
      if ((room -= piece.length) < 0) throw tooBig(limits);
      yield piece;
    }
  };
  const tar = extract();
  pipeline(
    createReadStream(archive),
    createGunzip(),
    bounded,
    tar as unknown as NodeJS.WritableStream,
    () => {},
  );
  for await (const entry of tar) {
    const { name: path, type, mode, size } = entry.header;
    const kind = type === 'file' ? 'file' : type === 'directory' ? 'folder' : 'other';
    yield { path, kind, mode, size, content: () => entry as AsyncIterable<Buffer> };
    entry.resume();
  }
}

function namesOf(path: string): string[] {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  const shown = JSON.stringify(path.slice(0, 200));
  if (path.startsWith('/') || names.includes('..')) {
    throw invalid(
      'archive_unsafe',
      `The archive has a path that leads out of it: ${shown}.`,
      'Make it again.',
    );
  }
  if (names.length <= MAX_DEPTH && path.length <= MAX_PATH_LENGTH) return names;
  const message = `${shown} is more than ${MAX_DEPTH} folders deep, or longer than ${MAX_PATH_LENGTH} characters.`;
  throw tooLarge('archive_too_large', message, 'Leave it out of the archive.');
}

function tooBig({ maxMegabytes, maxEntries }: ArchiveLimits): RoostError {
  const message = `An archive may unpack to ${maxMegabytes} MB and ${maxEntries} files, and this one is larger.`;
  return tooLarge('archive_too_large', message, 'Leave large files out.');
}
