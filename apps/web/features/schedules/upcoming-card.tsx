import type { ReactNode } from 'react';
import { List, Section } from '../../components/index.ts';
import { api, useBots, useWorkspaceQuery } from '../../core/index.ts';
import { ScheduleRow } from './schedule-parts.tsx';

export function UpcomingCard(): ReactNode {
  const bots = useBots().data;
  const { data } = useWorkspaceQuery(
    ['schedules', 'upcoming'],
    (path) => api.GET('/api/workspaces/{workspaceId}/upcoming-schedules', { params: { path } }),
    { refetchInterval: 60_000 },
  );
  if (!data?.items.length) return null;
  return (
    <Section title="Coming up">
      <List>
        {data.items.map((schedule) => (
          <ScheduleRow
            key={schedule.id}
            schedule={schedule}
            detail={bots?.find(({ id }) => id === schedule.botId)?.name ?? ''}
          />
        ))}
      </List>
    </Section>
  );
}
