import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { createApi } from '#api-client';
import { CLIENT_HEADER } from '#contracts/accounts';
import { type ErrorKind, RoostError } from '#errors';

export const api = createApi({ baseUrl: location.origin, headers: { [CLIENT_HEADER]: 'web' } });

export const SESSION_KEY = ['session'];

export function isKind(error: unknown, kind: ErrorKind): boolean {
  return error instanceof RoostError && error.kind === kind;
}

/** A refusal may mean that the session has ended, and then the sign-in form takes over the page. */
export function noticeSignOut(error: unknown): void {
  if (isKind(error, 'unauthenticated')) void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // `always`, because a server on this machine is reachable while the browser thinks itself offline.
    queries: {
      networkMode: 'always',
      staleTime: 2000,
      retry: (failures, error) => failures < 2 && isKind(error, 'unavailable'),
    },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({ onError: noticeSignOut }),
  // Refetching whatever is on screen costs a few requests, and no screen has to know what its change affects.
  mutationCache: new MutationCache({
    onError: noticeSignOut,
    onSuccess: () => queryClient.invalidateQueries(),
  }),
});
