import type { Schedule } from '#contracts/schedules';
import { pickOne, readPages } from '../../lookup.ts';
import { inWorkspace, type Session } from '../../session.ts';

export function listSchedules(session: Session, bot?: string): Promise<Schedule[]> {
  return readPages((page) =>
    session.api.GET('/api/workspaces/{workspaceId}/schedules', {
      params: { ...inWorkspace(session), query: { ...page, bot } },
    }),
  );
}

export async function findSchedule(session: Session, nameOrId: string): Promise<Schedule> {
  const kind = {
    noun: 'schedule or trigger',
    command: 'roost schedules list',
    nameOf: ({ name }: Schedule) => name,
  };
  return pickOne(await listSchedules(session), nameOrId, kind);
}
