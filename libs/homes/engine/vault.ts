import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { unavailable } from '#errors';
import type { ObjectStore } from '#object-store';

/** A piece of content and where it lies. Equal content has an equal id, within one bot only. */
export type Chunk = [id: string, pack: string, offset: number, length: number];

const PACK_BYTES = 8 * 2 ** 20;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const FAST = { params: { [constants.ZSTD_c_compressionLevel]: 1 } };

export const packFolder = (botId: string): string => `homes/${botId}`;

/** One bot's chunks: each compressed and encrypted by itself, and stored many to an object, called a pack. */
export class Vault {
  readonly #store: ObjectStore;
  readonly #folder: string;
  readonly #namingKey: Buffer;
  readonly #sealingKey: Buffer;
  #packs: LRUCache<string, Buffer> | undefined;

  constructor(store: ObjectStore, botId: string, key: string) {
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', key, '', purpose, 32));
    this.#store = store;
    this.#folder = packFolder(botId);
    this.#namingKey = derive('chunk ids');
    this.#sealingKey = derive('chunk content');
  }

  /** For reading many chunks, where a request for each would be slow. */
  readWholePacks(): void {
    this.#packs = new LRUCache<string, Buffer>({
      maxSize: 8 * PACK_BYTES,
      sizeCalculation: (pack) => Math.min(pack.length, 2 * PACK_BYTES) || 1,
      ignoreFetchAbort: true,
      fetchMethod: (pack) => this.#store.get(`${this.#folder}/${pack}`),
    });
  }

  async read([id, pack, offset, length]: Chunk): Promise<Buffer> {
    const sealed =
      (await this.#packs?.fetch(pack))?.subarray(offset, offset + length) ??
      (await this.#store.get(`${this.#folder}/${pack}`, { offset, length }));
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.#sealingKey, sealed.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(id)).setAuthTag(sealed.subarray(-TAG_BYTES));
      const packed = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
      decipher.final();
      return zstdDecompressSync(packed);
    } catch (error) {
      const fix = 'Ask the operator to restore the object store from a backup.';
      throw unavailable('snapshot_damaged', "A snapshot of this bot's files is damaged.", fix, error);
    }
  }

  async *readAll(chunks: Chunk[]): AsyncGenerator<Buffer> {
    for (const chunk of chunks) yield await this.read(chunk);
  }

  idOf(content: Buffer): string {
    return createHmac('sha256', this.#namingKey).update(content).digest().toString('base64url', 0, 18);
  }

  seal(id: string, content: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#sealingKey, nonce).setAAD(Buffer.from(id));
    return Buffer.concat([
      nonce,
      cipher.update(zstdCompressSync(content, FAST)),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
  }

  put(pack: string, content: Buffer): Promise<void> {
    return this.#store.put(`${this.#folder}/${pack}`, content);
  }
}

/** A pack's name starts with the fence of the lease that wrote it, which tells the collector whose it is. */
export const fenceOf = (pack: string): number => Number.parseInt(pack, 10);

/** Adds chunks to a vault, leaving out those that are `known` to be there. */
export class PackWriter {
  uploadedBytes = 0;
  readonly #vault: Vault;
  readonly #fence: number;
  readonly #known: Map<string, Chunk>;
  #open: { name: string; parts: Buffer[]; size: number } | undefined;

  constructor(vault: Vault, fence: number, known: Chunk[]) {
    this.#vault = vault;
    this.#fence = fence;
    this.#known = new Map(known.map((chunk) => [chunk[0], chunk]));
  }

  async add(content: Buffer): Promise<Chunk> {
    const id = this.#vault.idOf(content);
    const known = this.#known.get(id);
    if (known) return known;
    const sealed = this.#vault.seal(id, content);
    const pack = (this.#open ??= {
      name: `${this.#fence}-${randomBytes(10).toString('hex')}`,
      parts: [],
      size: 0,
    });
    const chunk: Chunk = [id, pack.name, pack.size, sealed.length];
    this.#known.set(id, chunk);
    pack.parts.push(sealed);
    pack.size += sealed.length;
    if (pack.size >= PACK_BYTES) await this.flush();
    return chunk;
  }

  async flush(): Promise<void> {
    const pack = this.#open;
    this.#open = undefined;
    if (!pack) return;
    await this.#vault.put(pack.name, Buffer.concat(pack.parts));
    this.uploadedBytes += pack.size;
  }
}
