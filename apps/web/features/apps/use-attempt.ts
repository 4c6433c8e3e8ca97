import { useRef, useState } from 'react';
import type { Installation, Listing } from '#contracts/catalog';
import { api, dataOf, useRefresh, useWorkspace } from '../../core/index.ts';
import { ONE } from '../connections/queries.ts';
import { CATALOG } from './queries.ts';

export interface Attempt {
  connectionId: string | undefined;
  /** Replaces the previous try, and gives the new connection's id. */
  install(details: Omit<Installation, 'entryId'>): Promise<string>;
  /** Removes the connection if it came to nothing, so that a refused or forgotten sign-in leaves no trace. */
  leave(): Promise<void>;
}

/** One go at connecting an entry. */
export function useAttempt({ id: entryId, digest }: Listing): Attempt {
  const workspaceId = useWorkspace().id;
  const refresh = useRefresh();
  const [connectionId, setConnectionId] = useState<string>();
  const made = useRef<Promise<string | undefined>>(undefined);
  const paramsOf = (id: string): { path: { workspaceId: string; connectionId: string } } => ({
    path: { workspaceId, connectionId: id },
  });

  async function replace(details: Omit<Installation, 'entryId'>): Promise<string> {
    const earlier = await made.current;
    setConnectionId(undefined);
    if (earlier) await api.DELETE(ONE, { params: paramsOf(earlier) });
    const body = { entryId, digest, ...details };
    const { id } = await dataOf(api.POST(`${CATALOG}/install`, { params: { path: { workspaceId } }, body }));
    setConnectionId(id);
    return id;
  }

  return {
    connectionId,
    install(details) {
      const installing = replace(details);
      made.current = installing.catch(() => undefined);
      return installing;
    },
    async leave() {
      const id = await made.current;
      if (!id) return;
      const params = paramsOf(id);
      const { status, auth } = await dataOf(api.GET(ONE, { params }));
      const { state } = await dataOf(api.GET(`${ONE}/sign-in`, { params }));
      const isUsable =
        state === 'done' || status === 'connected' || (status === 'connecting' && auth !== 'oauth');
      if (!isUsable) await api.DELETE(ONE, { params });
      refresh('connections');
    },
  };
}
