import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { RoostError } from '#errors';
import type { BotHome } from '#hermes';
import { ConfinedFolder } from '#sandbox';
import { byContent, byPages, piecesOf } from './chunker.ts';
import { type AreaChange, changesByArea, differences } from './compare.ts';
import { copyDatabases, SIDECARS, SQLITE_HEADER } from './databases.ts';
import { type Entry, type Manifest, readManifest, type Snapshot, writeManifest } from './manifest.ts';
import { exceeds, type Found, type Quota, scanHome, type Usage } from './scan.ts';
import { type Chunk, PackWriter, type Vault } from './vault.ts';

export interface CaptureRequest {
  previous: Snapshot | null;
  fence: number;
  quota: Quota;
  agentPrefix: string;
  scratchFolder: string;
  /** Packs that are mostly garbage. What is still needed of them is stored anew. */
  abandon?: string[];
}

export interface Captured {
  usage: Usage;
  /** Absent if nothing changed, or the home is over the `quota` given. */
  saved?: { snapshot: Snapshot; changes: AreaChange[]; uploadedBytes: number; databasesAsTheyLay: number };
}

/** File times are coarse: a file that is this fresh could change again and keep its time. */
const SETTLED_MS = 20;

/** Stores what has changed in a home since the previous snapshot, while the bot may go on changing it. */
export async function capture(vault: Vault, home: BotHome, request: CaptureRequest): Promise<Captured> {
  const startedAt = Date.now();
  const { found, usage } = await scanHome(home.path, request.quota);
  if (exceeds(usage, request.quota)) return { usage };

  const previous = await readManifest(vault, request.previous);
  const abandoned = new Set(request.abandon);
  const isKept = ([, pack]: Chunk): boolean => !abandoned.has(pack);
  const writer = new PackWriter(vault, request.fence, previous.chunks.filter(isKept));
  const reading = new Reading(home, found, writer, startedAt);
  await reading.readFiles(previous, isKept);
  // Last, so that no mark in `.roost/conversations` claims a turn that the copy of the history lacks.
  await reading.readDatabases(request);
  usage.unreadable += reading.unreadable;

  const snapshot = await writeManifest(writer, [...reading.entries.values()]);
  if (writer.uploadedBytes === 0) return { usage };
  const changes = changesByArea(differences(previous.entries, reading.entries));
  return {
    usage,
    saved: {
      snapshot,
      changes,
      uploadedBytes: writer.uploadedBytes,
      databasesAsTheyLay: reading.databasesAsTheyLay,
    },
  };
}

class Reading {
  readonly entries = new Map<string, Entry>();
  unreadable = 0;
  databasesAsTheyLay = 0;
  private readonly databases: Entry[] = [];

  constructor(
    private readonly home: BotHome,
    private readonly found: Map<string, Found>,
    private readonly writer: PackWriter,
    private readonly startedAt: number,
  ) {}

  async readFiles(previous: Manifest, isKept: (chunk: Chunk) => boolean): Promise<void> {
    // In this order a database comes before its sidecars, which its copy makes needless.
    for (const path of [...this.found.keys()].sort()) {
      if (this.isSidecar(path)) continue;
      const entry = this.describe(path);
      const known = previous.entries.get(path);
      if (entry.kind !== 'file') this.entries.set(path, entry);
      else if (entry.stamp && entry.stamp === known?.stamp && known.chunks.every(isKept))
        this.entries.set(path, known);
      else if (!(await this.read(this.home.root, path, entry, true)) && known) this.entries.set(path, known);
    }
  }

  async readDatabases({ agentPrefix, scratchFolder }: CaptureRequest): Promise<void> {
    if (this.databases.length === 0) return;
    const folder = await mkdtemp(join(scratchFolder, 'databases-'));
    const copies = new ConfinedFolder(folder);
    try {
      const sized = this.databases.map(({ path, size }) => ({
        path,
        bytes: size + (this.logOf(path)?.size ?? 0),
      }));
      await copyDatabases(agentPrefix, this.home, sized, folder);
      for (const [number, entry] of this.databases.entries()) {
        const copy = await copies.stat(String(number));
        if (copy) await this.read(copies, copy.name, { ...entry, size: copy.size, isDatabase: true });
        else await this.readAsItLies(entry.path);
      }
    } finally {
      await new ConfinedFolder(scratchFolder).remove(basename(folder));
    }
  }

  /** A database that is damaged or locked. It has no stamp, so the next snapshot tries again. */
  private async readAsItLies(database: string): Promise<void> {
    this.databasesAsTheyLay += 1;
    this.entries.delete(database);
    for (const path of [database, `${database}-wal`, `${database}-journal`]) {
      if (this.found.get(path)?.stats.isFile())
        await this.read(this.home.root, path, { ...this.describe(path), stamp: undefined });
    }
  }

  /** False if the file is out of reach. */
  private async read(
    folder: ConfinedFolder,
    path: string,
    entry: Entry,
    defersDatabases = false,
  ): Promise<boolean> {
    await using file =
      (await folder.open(path).catch((error: unknown) => {
        if (!(error instanceof RoostError)) throw error;
        if (error.kind === 'forbidden') this.unreadable += 1;
      })) ?? undefined;
    if (!file) return false;
    const chunks: Chunk[] = [];
    let size = 0;
    for await (const piece of piecesOf(file, entry.size, entry.isDatabase ? byPages : byContent)) {
      if (defersDatabases && size === 0 && piece.subarray(0, SQLITE_HEADER.length).equals(SQLITE_HEADER)) {
        this.databases.push(entry);
        this.entries.set(entry.path, { ...entry, isDatabase: true });
        return true;
      }
      chunks.push(await this.writer.add(piece));
      size += piece.length;
    }
    this.entries.set(entry.path, { ...entry, size, chunks });
    return true;
  }

  private describe(path: string): Entry {
    const { stats, target } = this.found.get(path) as Found;
    const entry = { path, mode: stats.mode & 0o777, size: 0, chunks: [] };
    if (!stats.isFile()) return target ? { ...entry, kind: 'link', target } : { ...entry, kind: 'folder' };
    const log = this.logOf(path);
    const isSettled = Math.max(stats.ctimeMs, log?.ctimeMs ?? 0) < this.startedAt - SETTLED_MS;
    const stamp = [stats, ...(log ? [log] : [])]
      .map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`)
      .join();
    return {
      ...entry,
      kind: 'file',
      size: stats.size,
      modifiedMs: Math.floor(stats.mtimeMs),
      stamp: isSettled ? stamp : undefined,
    };
  }

  /** A database changes through its write-ahead log without changing itself. */
  private logOf(path: string): Found['stats'] | undefined {
    const log = this.found.get(`${path}-wal`)?.stats;
    return log?.size ? log : undefined;
  }

  private isSidecar(path: string): boolean {
    return SIDECARS.some(
      (suffix) => path.endsWith(suffix) && this.entries.get(path.slice(0, -suffix.length))?.isDatabase,
    );
  }
}
