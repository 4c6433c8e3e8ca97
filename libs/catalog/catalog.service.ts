import { Injectable } from '@nestjs/common';
import { OperatorClients } from '#app-connections';
import { MAIL_PRESETS } from '#apps';
import type { Catalog, DirectoryQuery, Listing } from '#contracts/catalog';
import { type Page, SystemDb } from '#db';
import { RoostError } from '#errors';
import { allowedEntries, allows, notAllowed } from './allow-list.ts';
import { Directory } from './directory/directory.ts';
import { type Entry, listingOf, SHIPPED_ENTRIES } from './entry.ts';
import { OwnEntries } from './own-entries.ts';

/** Every source of entries as one, as far as the operator allows. */
@Injectable()
export class CatalogService {
  constructor(
    private readonly db: SystemDb,
    private readonly own: OwnEntries,
    private readonly directory: Directory,
    private readonly clients: OperatorClients,
  ) {}

  /** Without a workspace it is the public list, which leaves out own entries: they may name internal hosts. */
  async list(workspaceId?: string): Promise<Catalog> {
    const allowed = await allowedEntries(this.db.installation);
    const entries = workspaceId ? await this.entriesOf(workspaceId) : SHIPPED_ENTRIES;
    return {
      items: await this.listings(entries.filter(({ id }) => allows(allowed, id))),
      confined: allowed !== null,
      directory: await this.directory.status(),
      mailProviders: MAIL_PRESETS,
    };
  }

  async search(query: DirectoryQuery): Promise<Page<Listing>> {
    return this.searchAmong(await allowedEntries(this.db.installation), query);
  }

  async searchAmong(allowed: string[] | null, query: DirectoryQuery): Promise<Page<Listing>> {
    const { items, nextCursor } = await this.directory.search(query, allowed);
    return { items: await this.listings(items), nextCursor };
  }

  async find(workspaceId: string, id: string): Promise<Entry> {
    const entry =
      (await this.directory.find(id)) ?? (await this.entriesOf(workspaceId)).find((each) => each.id === id);
    if (!entry) throw noSuchEntry(id);
    if (!allows(await allowedEntries(this.db.installation), id)) throw notAllowed(entry.definition.title);
    return entry;
  }

  async listing(entry: Entry): Promise<Listing> {
    return listingOf(entry, await this.clients.ids());
  }

  async listings(entries: readonly Entry[]): Promise<Listing[]> {
    const clients = await this.clients.ids();
    return entries.map((entry) => listingOf(entry, clients));
  }

  private async entriesOf(workspaceId: string): Promise<Entry[]> {
    return [
      ...(await this.own.ofWorkspace(workspaceId)),
      ...(await this.own.ofOperator()),
      ...SHIPPED_ENTRIES,
    ];
  }
}

export function noSuchEntry(id: string): RoostError {
  return new RoostError({
    kind: 'not_found',
    code: 'no_such_entry',
    message: `"${id}" is not in the catalog.`,
    fix: 'Search for it under Apps, or with `roost apps search WORD`.',
  });
}
