import {
  keepPreviousData,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { Catalog, Listing } from '#contracts/catalog';
import { api, dataOf, useWorkspaceQuery } from '../../core/index.ts';

export const CATALOG = '/api/workspaces/{workspaceId}/catalog';
export const ADMIN = '/api/admin/catalog';

export function useCatalog(): UseQueryResult<Catalog> {
  return useWorkspaceQuery(['catalog'], (path) => api.GET(CATALOG, { params: { path } }));
}

/** The operator's route also finds what the allow-list hides. */
export function useDirectory(
  query: string,
  route: '/api/catalog/directory' | `${typeof ADMIN}/directory` = '/api/catalog/directory',
): UseInfiniteQueryResult<Listing[]> {
  return useInfiniteQuery({
    queryKey: [route, query],
    queryFn: ({ pageParam: cursor }) => dataOf(api.GET(route, { params: { query: { query, cursor } } })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}
