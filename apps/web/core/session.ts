import { queryOptions, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Context, createContext, use } from 'react';
import { dataOf } from '#api-client';
import type { Me, Workspace } from '#contracts/accounts';
import type { Bot } from '#contracts/bots';
import { api, isKind, queryClient, SESSION_KEY } from './api.ts';
import { forgetDrafts } from './storage.ts';

export const MeContext = createContext<Me | undefined>(undefined);
export const WorkspaceContext = createContext<Workspace | undefined>(undefined);
export const BotContext = createContext<Bot | undefined>(undefined);

export const useMe = (): Me => useRequired(MeContext, 'a signed-in page');
export const useWorkspace = (): Workspace => useRequired(WorkspaceContext, 'a workspace');
/** The bot whose tab is open. */
export const useBot = (): Bot => useRequired(BotContext, "a bot's tab");

/** The path parameters of that bot's routes in the API. */
export function useBotPath(): { workspaceId: string; botId: string } {
  return { workspaceId: useWorkspace().id, botId: useBot().id };
}

function useRequired<Value>(context: Context<Value | undefined>, place: string): Value {
  const value = use(context);
  if (!value) throw new Error(`This component works only inside ${place}.`);
  return value;
}

const SESSION = queryOptions({
  queryKey: SESSION_KEY,
  queryFn: (): Promise<Me | null> =>
    dataOf(api.GET('/api/me')).catch((error: unknown) => {
      if (isKind(error, 'unauthenticated')) return null;
      throw error;
    }),
});

/** Null while nobody is signed in. */
export function useSession(): UseQueryResult<Me | null> {
  return useQuery(SESSION);
}

/** So that it travels while the first screen's script does. */
export function prefetchSession(): void {
  void queryClient.prefetchQuery(SESSION);
}

/** Whatever was loaded before may be another person's. */
export async function startSession(reply: Promise<{ data?: Me }>): Promise<void> {
  const me = await dataOf(reply);
  queryClient.removeQueries({ type: 'inactive' });
  queryClient.setQueryData(SESSION_KEY, me);
}

export async function signOut(): Promise<void> {
  await api.POST('/api/auth/sign-out');
  forgetDrafts();
  queryClient.setQueryData(SESSION_KEY, null);
}
