import type { Connection, ConnectionQuery } from '#contracts/connections';
import { pickOne, readPages } from './lookup.ts';
import { inWorkspace, type Session } from './session.ts';

/** The caller's own. */
export function listConnections(
  session: Session,
  filter: Partial<ConnectionQuery> = {},
): Promise<Connection[]> {
  return readPages((page) =>
    session.api.GET('/api/workspaces/{workspaceId}/connections', {
      params: { ...inWorkspace(session), query: { ...filter, ...page } },
    }),
  );
}

export async function findConnection(session: Session, nameOrId: string): Promise<Connection> {
  return pickOne(await listConnections(session, { named: nameOrId }), nameOrId, {
    noun: 'connection',
    command: 'roost apps list',
    nameOf: ({ name }) => name,
  });
}
