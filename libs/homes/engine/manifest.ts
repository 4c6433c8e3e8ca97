import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { unavailable } from '#errors';
import type { Chunk, PackWriter, Vault } from './vault.ts';

export interface Entry {
  path: string;
  kind: 'file' | 'folder' | 'link';
  mode: number;
  size: number;
  chunks: Chunk[];
  modifiedMs?: number;
  target?: string;
  isDatabase?: true;
  /** What `stat` said when it was read. While that stays the same, it is not read again. */
  stamp?: string;
}

/** All that Postgres keeps of a snapshot. */
export type Snapshot = { version: 1; index: Chunk };

interface Index {
  /** The entries in order of path, in pages, so that a small change rewrites little. */
  pages: Chunk[];
  /** Every pack that the pages and their entries lie in. */
  packs: string[];
}

export interface Manifest {
  entries: Map<string, Entry>;
  /** Its own chunks and its files'. */
  chunks: Chunk[];
}

const ENTRIES_PER_PAGE = 128;
const parsed = new LRUCache<string, Entry[]>({ maxSize: 16 * 2 ** 20 });
// With both, a snapshot that finds nothing new asks nothing of the store.
const pagesByIndex = new LRUCache<string, Chunk[]>({
  maxSize: 20_000,
  sizeCalculation: (pages) => pages.length + 1,
});

/** A chunk's id is a keyed hash, so no two bots share an entry of this cache. */
async function readPage(vault: Vault, chunk: Chunk): Promise<Entry[]> {
  const cached = parsed.get(chunk[0]);
  if (cached) return cached;
  const text = await vault.read(chunk);
  const value = JSON.parse(text.toString()) as Entry[];
  parsed.set(chunk[0], value, { size: text.length });
  return value;
}

function indexOf(snapshot: Snapshot): Chunk {
  if (snapshot.version === 1) return snapshot.index;
  throw unavailable(
    'snapshot_too_new',
    'A newer Roost saved this bot.',
    'Ask the operator to upgrade every worker.',
  );
}

async function readIndex(vault: Vault, snapshot: Snapshot): Promise<Index> {
  return JSON.parse((await vault.read(indexOf(snapshot))).toString()) as Index;
}

export async function packsOf(vault: Vault, snapshot: Snapshot | null): Promise<string[]> {
  return snapshot ? [indexOf(snapshot)[1], ...(await readIndex(vault, snapshot)).packs] : [];
}

/** Null is the empty home. */
export async function readManifest(vault: Vault, snapshot: Snapshot | null): Promise<Manifest> {
  if (!snapshot) return { entries: new Map(), chunks: [] };
  const [id] = indexOf(snapshot);
  const pages = pagesByIndex.get(id) ?? (await readIndex(vault, snapshot)).pages;
  pagesByIndex.set(id, pages);
  const entries = (await pLimit(16).map(pages, (page) => readPage(vault, page))).flat();
  return {
    entries: new Map(entries.map((entry) => [entry.path, entry])),
    chunks: [snapshot.index, ...pages, ...entries.flatMap((entry) => entry.chunks)],
  };
}

export async function writeManifest(writer: PackWriter, entries: Entry[]): Promise<Snapshot> {
  const add = async (value: Entry[]): Promise<Chunk> => {
    const text = Buffer.from(JSON.stringify(value));
    const chunk = await writer.add(text);
    parsed.set(chunk[0], value, { size: text.length });
    return chunk;
  };
  const pages: Chunk[] = [];
  let page: Entry[] = [];
  for (const [position, entry] of entries.toSorted(byPath).entries()) {
    page.push(entry);
    const endsPage = crc32(entry.path) % ENTRIES_PER_PAGE === 0 || entry.chunks.length > ENTRIES_PER_PAGE;
    if (!endsPage && position < entries.length - 1) continue;
    pages.push(await add(page));
    page = [];
  }
  const packs = new Set([...pages, ...entries.flatMap((entry) => entry.chunks)].map(([, pack]) => pack));
  const index = await writer.add(
    Buffer.from(JSON.stringify({ pages, packs: [...packs].sort() } satisfies Index)),
  );
  await writer.flush();
  return { version: 1, index };
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}
