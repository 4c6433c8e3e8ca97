import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { CatalogAdmin, DirectoryQuery, DirectoryStatus, SkippedServers } from '#contracts/catalog';
import type { ErrorBody } from '#contracts/common';
import { type DirectoryMirror, type Page, Prisma, SystemDb } from '#db';
import { conflict } from '#errors';
import { defineJob, JobQueue } from '#queue';
import { DIRECTORY_PREFIX as PREFIX, type Entry, storedDefinition } from '../entry.ts';
import { Registry } from './registry.ts';
import { wordsOf } from './words.ts';

export const mirrorJob = defineJob('catalog.mirror', z.object({}));

const MAX_QUERY_WORDS = 8;

interface Row {
  name: string;
  entry: unknown;
}

/** The local copy of the registry, as customers and the operator see it. */
@Injectable()
export class Directory {
  constructor(
    private readonly db: SystemDb,
    private readonly registry: Registry,
    private readonly queue: JobQueue,
  ) {}

  async status(): Promise<CatalogAdmin['directory']> {
    const mirror = this.registry.url ? await this.db.installation.directoryMirror.findFirst() : null;
    return {
      state: this.registry.url ? stateOf(mirror) : 'off',
      count: mirror?.entryCount ?? 0,
      syncedAt: mirror?.syncedAt?.toISOString() ?? null,
      problem: (mirror?.problem as ErrorBody | undefined) ?? null,
    };
  }

  /** Starts the mirror, or its next pass. A pass that is under way is left alone. */
  async syncNow(): Promise<void> {
    if (!this.registry.url)
      throw conflict('directory_off', 'The directory is switched off.', 'Change ROOST_REGISTRY_URL.');
    await this.db.installation.$executeRaw`
      INSERT INTO directory_mirror (source) VALUES (${this.registry.url})
      ON CONFLICT (id) DO UPDATE SET due_at = now(), problem = NULL WHERE directory_mirror.lock_id IS NULL`;
    this.queue.add(mirrorJob, {});
  }

  async find(id: string): Promise<Entry | undefined> {
    if (!id.startsWith(PREFIX) || !this.registry.url) return undefined;
    const row = await this.db.installation.directoryEntry.findFirst({
      where: { name: id.slice(PREFIX.length), skipped: null },
    });
    return row ? entryOf(row) : undefined;
  }

  /** Matches in the title come first. Each tier is in order of name, so a page never has to rank all that match. */
  async search(
    { query, cursor = '0:', limit }: DirectoryQuery,
    allowed: string[] | null,
  ): Promise<Page<Entry>> {
    const words = wordsOf(query).slice(0, MAX_QUERY_WORDS);
    if (!this.registry.url || (query && words.length === 0)) return { items: [], nextCursor: null };
    const terms = Prisma.sql`${words.map((word) => `'${word}':*`).join(' & ')}::tsquery`;
    const tiers = query
      ? [
          Prisma.sql`title_words @@ ${terms}`,
          Prisma.sql`all_words @@ ${terms} AND NOT title_words @@ ${terms}`,
        ]
      : [Prisma.sql`skipped IS NULL`];
    const names = allowed?.filter((id) => id.startsWith(PREFIX)).map((id) => id.slice(PREFIX.length));
    const isAllowed = names ? Prisma.sql`AND name = ANY(${names})` : Prisma.empty;

    const [from, lastName = ''] = cursor.split(':');
    const found: (Row & { tier: number })[] = [];
    for (const [tier, matches] of tiers.entries()) {
      if (tier < Number(from) || found.length > limit) continue;
      const rows = await this.db.installation.$queryRaw<Row[]>`
        SELECT name, entry FROM directory_entries
        WHERE ${matches} ${isAllowed} AND name > ${tier === Number(from) ? lastName : ''}
        ORDER BY name LIMIT ${limit + 1 - found.length}`;
      found.push(...rows.map((row) => ({ ...row, tier })));
    }
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      items: found.slice(0, limit).map(entryOf),
      nextCursor: last ? `${last.tier}:${last.name}` : null,
    };
  }

  skipped(): Promise<SkippedServers[]> {
    return this.db.installation.$queryRaw`
      SELECT skipped AS reason, count(*)::int AS count, (array_agg(name ORDER BY name))[:200] AS names
      FROM directory_entries WHERE skipped IS NOT NULL GROUP BY skipped ORDER BY 2 DESC, 1`;
  }
}

function entryOf(row: Row): Entry {
  return { id: PREFIX + row.name, origin: 'directory', definition: storedDefinition(row) };
}

function stateOf(mirror: DirectoryMirror | null): DirectoryStatus['state'] {
  if (!mirror) return 'waiting';
  if (mirror.problem) return 'failing';
  return mirror.syncedAt ? 'ready' : 'importing';
}
