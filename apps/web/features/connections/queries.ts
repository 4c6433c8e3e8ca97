import {
  keepPreviousData,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useState } from 'react';
import type { PageQuery } from '#contracts/common';
import type {
  Connection,
  ConnectionChange,
  ConnectionQuery,
  ConnectionTool,
  Grant,
} from '#contracts/connections';
import { api, dataOf, useBotPath, useWorkspace, useWorkspacePages } from '../../core/index.ts';

export const ALL = '/api/workspaces/{workspaceId}/connections';
export const ONE = `${ALL}/{connectionId}`;
export const GRANT = '/api/workspaces/{workspaceId}/bots/{botId}/connections/{connectionId}';

const LARGEST_PAGE = 200;
const WHILE_TESTING_MS = 400;
const OTHERWISE_MS = 20_000;

export const isTesting = ({ check }: Connection): boolean => check.state !== 'done';

/** Fetches often while `isBusy`, which is how a test's stored steps appear one by one. */
function useFollowed<Data>(
  key: unknown[],
  get: () => Promise<{ data?: Data }>,
  isBusy: (data: Data) => boolean,
): UseQueryResult<Data> {
  return useQuery({
    queryKey: [useWorkspace().id, 'connections', ...key],
    queryFn: (): Promise<Data> => dataOf(get()),
    refetchInterval: ({ state }) => (state.data && isBusy(state.data) ? WHILE_TESTING_MS : OTHERWISE_MS),
  });
}

export function useConnectionParams(connectionId: string): {
  path: { workspaceId: string; connectionId: string };
} {
  return { path: { workspaceId: useWorkspace().id, connectionId } };
}

type Filter = Omit<ConnectionQuery, keyof PageQuery>;

/** All of the member's own that pass the filter: a member's limit of connections fits in the largest page. */
export function useConnections(filter: Filter, limit = LARGEST_PAGE): Connection[] | undefined {
  const params = { path: { workspaceId: useWorkspace().id }, query: { ...filter, limit } };
  return useFollowed(
    [params.query],
    () => api.GET(ALL, { params }),
    ({ items }) => items.some(isTesting),
  ).data?.items;
}

/** The member's own, newest first. */
export function useConnectionPages(): UseInfiniteQueryResult<Connection[]> {
  const [isBusy, setIsBusy] = useState(false);
  const pages = useWorkspacePages(
    ['connections'],
    (path, cursor) => api.GET(ALL, { params: { path, query: { cursor } } }),
    { refetchInterval: isBusy ? WHILE_TESTING_MS : OTHERWISE_MS },
  );
  if (isBusy !== (pages.data?.some(isTesting) ?? false)) setIsBusy(!isBusy);
  return pages;
}

export function useConnection(id: string): UseQueryResult<Connection> {
  const params = useConnectionParams(id);
  return useFollowed([id], () => api.GET(ONE, { params }), isTesting);
}

export function useChange(id: string): (body: ConnectionChange) => Promise<unknown> {
  const params = useConnectionParams(id);
  return (body) => api.PATCH(ONE, { params, body });
}

export function useTools({ id, toolCount, check }: Connection): UseQueryResult<{ items: ConnectionTool[] }> {
  const params = useConnectionParams(id);
  return useQuery({
    queryKey: [
      params.path.workspaceId,
      'connections',
      id,
      'tools',
      toolCount,
      check.state === 'done' && check.at,
    ],
    queryFn: () => dataOf(api.GET(`${ONE}/tools`, { params })),
    placeholderData: keepPreviousData,
  });
}

/** Those of the bot whose page is open, whoever granted them. */
export function useGrants(): UseQueryResult<{ items: Grant[] }> {
  const path = useBotPath();
  return useFollowed(
    ['granted', path.botId],
    () => api.GET('/api/workspaces/{workspaceId}/bots/{botId}/connections', { params: { path } }),
    ({ items }) => items.some(({ status }) => status === 'connecting'),
  );
}

export const needsOwner = ({ status }: Connection): boolean =>
  status === 'needs_sign_in' || status === 'failed';
