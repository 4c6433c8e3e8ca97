import type { UseQueryResult } from '@tanstack/react-query';
import type { Approval } from '#contracts/approvals';
import type { NoticePage } from '#contracts/notices';
import { api, useWorkspaceQuery } from '../../core/index.ts';

export const APPROVALS = '/api/workspaces/{workspaceId}/approvals';
export const NOTICES = '/api/workspaces/{workspaceId}/notices';

export function usePending(refetchInterval = 10_000): UseQueryResult<{ items: Approval[] }> {
  return useWorkspaceQuery(
    ['approvals', 'pending'],
    (path) => api.GET(APPROVALS, { params: { path, query: { limit: 200 } } }),
    { refetchInterval },
  );
}

export function useNotices(): UseQueryResult<NoticePage> {
  return useWorkspaceQuery(
    ['notices'],
    (path) => api.GET(NOTICES, { params: { path, query: { limit: 200 } } }),
    { refetchInterval: 30_000 },
  );
}
