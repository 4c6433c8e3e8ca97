import { Injectable } from '@nestjs/common';
import { GOOGLE, OperatorClients } from '#app-connections';
import { GOOGLE_SCOPES } from '#apps';
import { SignInTargets } from '#connections';
import { ALLOWED_HOST, type CatalogAdmin, type NewClient } from '#contracts/catalog';
import { SystemDb } from '#db';
import { invalid } from '#errors';
import { readListEntry } from '#network-rules';
import { allowedEntries, AllowListChanges } from './allow-list.ts';
import { CatalogService, noSuchEntry } from './catalog.service.ts';
import { Directory } from './directory/directory.ts';
import { type Entry, SHIPPED_ENTRIES, vendorOf } from './entry.ts';
import { OwnEntries } from './own-entries.ts';

@Injectable()
export class CatalogAdminService {
  constructor(
    private readonly db: SystemDb,
    private readonly catalog: CatalogService,
    private readonly own: OwnEntries,
    private readonly directory: Directory,
    private readonly clients: OperatorClients,
    private readonly allowList: AllowListChanges,
    private readonly targets: SignInTargets,
  ) {}

  async overview(): Promise<CatalogAdmin> {
    const entries = await this.entries();
    const clientIds = await this.clients.ids();
    return {
      items: await this.catalog.listings(entries),
      allowed: await allowedEntries(this.db.installation),
      redirectUri: this.targets.redirectUri,
      googleScopes: [...new Set(Object.values(GOOGLE_SCOPES).flat())],
      vendors: [...vendorsOf(entries)].map(([vendor, title]) => ({
        vendor,
        title,
        clientId: clientIds.get(vendor) ?? null,
      })),
      directory: await this.directory.status(),
    };
  }

  async saveClient({ vendor, ...client }: NewClient): Promise<void> {
    if (!vendorsOf(await this.entries()).has(vendor))
      throw invalid(
        'no_such_vendor',
        `"${vendor}" is not an app that signs in at a fixed address.`,
        'Use `google`, or the id of such an app.',
      );
    if (vendor === GOOGLE && !client.clientSecret)
      throw invalid(
        'secret_required',
        "Google's web clients need their secret.",
        'Give the client secret too.',
      );
    await this.clients.save(vendor, client);
  }

  /** A mistyped id would cut off the app that was meant. One that was on the list may stay, though its entry has gone. */
  async setAllowList(entryIds: string[] | null): Promise<void> {
    const known = new Set([
      ...(await this.entries()).map(({ id }) => id),
      ...((await allowedEntries(this.db.installation)) ?? []),
    ]);
    for (const id of entryIds ?? []) {
      if (!id.startsWith(ALLOWED_HOST) && !known.has(id) && !(await this.directory.find(id)))
        throw noSuchEntry(id);
    }
    await this.allowList.set(entryIds?.map(tidied) ?? null);
  }

  private async entries(): Promise<Entry[]> {
    return [...(await this.own.ofOperator()), ...SHIPPED_ENTRIES];
  }
}

function tidied(item: string): string {
  if (!item.startsWith(ALLOWED_HOST)) return item;
  const typed = item.slice(ALLOWED_HOST.length).trim();
  return ALLOWED_HOST + (typed === '*' ? typed : readListEntry(typed));
}

/** Titles by vendor. */
function vendorsOf(entries: Entry[]): Map<string, string> {
  const titles = new Map([[GOOGLE, 'Google']]);
  for (const entry of entries) {
    const vendor = vendorOf(entry);
    if (vendor && vendor !== GOOGLE) titles.set(vendor, entry.definition.title);
  }
  return titles;
}
