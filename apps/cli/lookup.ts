import { invalid, RoostError } from '#errors';

interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export async function readPages<Item>(
  fetchPage: (query: { cursor?: string; limit: number }) => Promise<{ data?: Page<Item> }>,
  most = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const { data } = await fetchPage({ cursor, limit: Math.min(200, most - items.length) });
    items.push(...(data?.items ?? []));
    cursor = data?.nextCursor ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

/** Whether a person who typed `typed` meant this name. */
export function sameName(name: string, typed: string): boolean {
  return name.normalize().toLowerCase() === typed.trim().normalize().toLowerCase();
}

/** The one item with that id or name. `kind.command` lists them. */
export function pickOne<Item extends { id: string }>(
  items: readonly Item[],
  typed: string,
  kind: { noun: string; command: string; nameOf(item: Item): string },
): Item {
  const [first, ...others] = items.filter(
    (item) => sameName(item.id, typed) || sameName(kind.nameOf(item), typed),
  );
  if (!first) {
    throw new RoostError({
      kind: 'not_found',
      code: 'not_found',
      message: `There is no ${kind.noun} "${typed}".`,
      fix: `See \`${kind.command}\`.`,
    });
  }
  if (others.length === 0) return first;
  throw invalid(
    'ambiguous_name',
    `More than one ${kind.noun} is called "${typed}".`,
    `Use its id, from \`${kind.command}\`.`,
  );
}
