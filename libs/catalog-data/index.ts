// Addresses and kinds of sign-in come from the public catalogues that each entry's `source` names.
// Descriptions are Roost's own and categories are model-labelled. No vendor was contacted: "listed", not "tested".
import apps from './apps.json' with { type: 'json' };
import { CatalogEntry, ServiceEntry } from './catalog-entry.ts';
import services from './services.json' with { type: 'json' };
import tools from './tools.json' with { type: 'json' };

export { CatalogEntry, CatalogVariable, ServiceEntry, withKeyAlternative } from './catalog-entry.ts';
export { cleanToken, tidyValue } from './values.ts';

/** Servers that a vendor runs at a fixed address. */
export function reviewedApps(): CatalogEntry[] {
  return CatalogEntry.array().parse(apps);
}

/** Servers at the customer's own address, and programs to run. */
export function reviewedTools(): CatalogEntry[] {
  return CatalogEntry.array().parse(tools);
}

export function reviewedServices(): ServiceEntry[] {
  return ServiceEntry.array().parse(services);
}
