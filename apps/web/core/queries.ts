import {
  type QueryKey,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useMutation,
  type UseMutationResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { toast } from 'sonner';
import { dataOf } from '#api-client';
import type { WorkspaceMember } from '#contracts/accounts';
import type { Bot } from '#contracts/bots';
import { api, queryClient } from './api.ts';
import { useWorkspace } from './session.ts';

type Reply<Data> = Promise<{ data?: Data }>;
type InWorkspace = { workspaceId: string };
interface Options {
  enabled?: boolean;
  refetchInterval?: number | false;
}

/** For what belongs to no workspace, such as the account or the installation. */
export function useApiQuery<Data>(
  key: QueryKey,
  get: () => Reply<Data>,
  options?: Options,
): UseQueryResult<Data> {
  return useQuery({ queryKey: key, queryFn: (): Promise<Data> => dataOf(get()), ...options });
}

/** `key` names the data and holds every value that `get` uses. The workspace is added to it. */
export function useWorkspaceQuery<Data>(
  key: QueryKey,
  get: (path: InWorkspace) => Reply<Data>,
  options?: Options,
): UseQueryResult<Data> {
  const workspaceId = useWorkspace().id;
  return useApiQuery([workspaceId, ...key], () => get({ workspaceId }), options);
}

/** A list with cursors. `data` is the items of all pages so far, and `LoadMore` fetches the next. */
export function useWorkspacePages<Item>(
  key: QueryKey,
  get: (path: InWorkspace, cursor: string | undefined) => Reply<{ items: Item[]; nextCursor: string | null }>,
  options?: Options,
): UseInfiniteQueryResult<Item[]> {
  const workspaceId = useWorkspace().id;
  return useInfiniteQuery({
    queryKey: [workspaceId, ...key, 'pages'],
    queryFn: ({ pageParam }) => dataOf(get({ workspaceId }, pageParam)),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    ...options,
  });
}

/** A change outside a `Form`. Give `isPending` to the button's `busy`, and `error` to an `ErrorNotice`. */
export function useAction<Input = void, Output = unknown>(
  change: (input: Input) => Promise<Output>,
  success?: string,
): UseMutationResult<Output, Error, Input> {
  return useMutation({ mutationFn: change, onSuccess: () => success && toast.success(success) });
}

/** Refetches the workspace's queries whose keys start like this, or all of them. */
export function useRefresh(): (...key: QueryKey) => void {
  const workspaceId = useWorkspace().id;
  return (...key) => void queryClient.invalidateQueries({ queryKey: [workspaceId, ...key] });
}

export function useBots(): UseInfiniteQueryResult<Bot[]> {
  return useWorkspacePages(
    ['bots'],
    (path, cursor) =>
      api.GET('/api/workspaces/{workspaceId}/bots', { params: { path, query: { cursor, limit: 200 } } }),
    { refetchInterval: 30_000 },
  );
}

export function useMembers(): UseQueryResult<{ items: WorkspaceMember[] }> {
  return useWorkspaceQuery(['members'], (path) =>
    api.GET('/api/workspaces/{workspaceId}/members', { params: { path } }),
  );
}
