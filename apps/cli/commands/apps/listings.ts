import { dataOf } from '#api-client';
import { type Listing, matchesSearch, REQUIREMENT_WORDS } from '#contracts/catalog';
import { inWorkspace, type Session } from '../../session.ts';

export const CATALOG = '/api/workspaces/{workspaceId}/catalog';

/** The directory is too long to list, so it joins in only for a search, with its first page. */
export async function searchListings(session: Session, query: string): Promise<Listing[]> {
  const { items } = await dataOf(session.api.GET(CATALOG, { params: inWorkspace(session) }));
  if (!query) return items;
  const directory = await dataOf(session.api.GET('/api/catalog/directory', { params: { query: { query } } }));
  return [...items.filter((listing) => matchesSearch(listing, query)), ...directory.items];
}

export function findListing(session: Session, typed: string): Promise<Listing> {
  const id = typed.includes(':') ? typed : typed.replace(/^official\//, '').toLowerCase();
  return dataOf(session.api.GET(`${CATALOG}/entry`, { params: { ...inWorkspace(session), query: { id } } }));
}

export function summaryOf({ origin, host, description }: Listing): string {
  return origin === 'directory'
    ? `Unreviewed, at ${host ?? 'an address you complete'}: ${description}`
    : description;
}

export function describeListing(listing: Listing): string {
  const { title, needs, questions, note, manifest } = listing;
  const asked = questions.map(({ name, prompt }) => `  ${name}: ${prompt}`);
  return [
    `${title}: ${summaryOf(listing)}`,
    `${REQUIREMENT_WORDS[needs]}.`,
    ...asked,
    note,
    manifest && `\n${manifest}`,
  ]
    .filter(Boolean)
    .join('\n');
}
