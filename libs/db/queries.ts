import { Prisma } from './generated/client.ts';

export interface PageRequest {
  cursor?: string | undefined;
  limit: number;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Prisma.PrismaClientKnownRequestError && error.code === 'P2002';
}

/** Query arguments for one page of rows whose ids are UUIDv7, and so in order of creation. */
export function newestFirst<const Where extends object>(
  page: PageRequest,
  where: Where,
): { where: Where; orderBy: { id: 'desc' }; take: number } {
  return {
    where: page.cursor ? { ...where, id: { lt: page.cursor } } : where,
    orderBy: { id: 'desc' },
    take: page.limit + 1,
  };
}

/** Expects one row more than the limit if there is a next page. */
export function toPage<Item extends { id: string }>(page: PageRequest, rows: Item[]): Page<Item> {
  const items = rows.slice(0, page.limit);
  return { items, nextCursor: rows.length > page.limit ? (items.at(-1)?.id ?? null) : null };
}
