import { Readable, type Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Decrypter, Encrypter } from 'age-encryption';
import { extract, type Pack, pack } from 'tar-stream';
import { invalid, messageOf, type RoostError } from '#errors';

export interface Entry {
  name: string;
  content: Buffer;
}

export interface Protection {
  passphrase: string;
  /** The base-2 logarithm of scrypt's cost. */
  workFactor?: number;
}

const MIN_PASSPHRASE_LENGTH = 12;
const DEFAULT_WORK_FACTOR = 18;
/** Far above a table's part or a pack, which are about 8 MB. */
const MAX_ENTRY_BYTES = 256 * 2 ** 20;

export function damaged(why: string): RoostError {
  return invalid(
    'backup_damaged',
    `This is not a whole Roost backup: ${why}`,
    'Copy the file again, or use another backup.',
  );
}

/** A tar file inside an age file. Age authenticates every block and the end, so it is the checksum too. */
export async function writeArchive(
  entries: AsyncIterable<Entry>,
  output: Writable,
  protection: Protection,
): Promise<void> {
  if (protection.passphrase.length < MIN_PASSPHRASE_LENGTH) {
    throw invalid(
      'passphrase_short',
      `The passphrase needs at least ${MIN_PASSPHRASE_LENGTH} characters.`,
      'Choose a longer one: it protects every secret in the installation.',
    );
  }
  const encrypter = new Encrypter();
  encrypter.setPassphrase(protection.passphrase.normalize());
  encrypter.setScryptWorkFactor(protection.workFactor ?? DEFAULT_WORK_FACTOR);
  const tar = pack();
  const encrypted = await encrypter.encrypt(ReadableStream.from(tar as AsyncIterable<Uint8Array>));
  fill(tar, entries).catch((error: Error) => tar.destroy(error));
  await pipeline(encrypted, output);
}

async function fill(tar: Pack, entries: AsyncIterable<Entry>): Promise<void> {
  for await (const { name, content } of entries) {
    await new Promise<void>((resolve, reject) => {
      tar
        .entry({ name, mode: 0o600 }, content, (error) => (error ? reject(error) : resolve()))
        .on('error', reject);
    });
  }
  tar.finalize();
}

/** It ends without an error only if the whole file was intact. */
export async function* readArchive(input: Readable, passphrase: string): AsyncGenerator<Entry, undefined> {
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase.normalize());
  const decrypted = await decrypter
    .decrypt(ReadableStream.from<Uint8Array>(input))
    .catch((error: unknown) => {
      if (!messageOf(error).includes('no identity matched')) throw damaged('it does not begin like one.');
      throw invalid(
        'passphrase_wrong',
        'That passphrase does not open this backup.',
        'Give the one that it was made with.',
      );
    });
  const tar = extract();
  const reading = pipeline(Readable.fromWeb(decrypted), tar);
  reading.catch(() => {});
  try {
    for await (const entry of tar) {
      if ((entry.header.size ?? 0) > MAX_ENTRY_BYTES) throw new Error('an entry is too large');
      yield { name: entry.header.name, content: await buffer(entry) };
    }
    await reading;
  } catch (error) {
    throw damaged(`it is cut short or was changed (${messageOf(error)}).`);
  }
}
