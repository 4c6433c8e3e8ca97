import { History as HistoryIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Firing, formatInZone, type Schedule } from '#contracts/schedules';
import {
  EmptyState,
  List,
  ListRow,
  Loaded,
  LoadMore,
  Section,
  Status,
  type Tone,
} from '../../components/index.ts';
import { api, useWorkspacePages, WorkspaceLink } from '../../core/index.ts';
import { ONE } from './schedule-parts.tsx';

const STATES: Record<Firing['state'], [Tone, string]> = {
  pending: ['info', 'In line'],
  running: ['info', 'Running'],
  delivered: ['ok', 'Reported'],
  silent: ['ok', 'Nothing to report'],
  waiting: ['warn', 'Asked you'],
  failed: ['danger', 'Failed'],
  stopped: ['neutral', 'Stopped'],
  skipped: ['neutral', 'Skipped'],
};
const CAUSES: Record<Firing['cause'], string> = {
  time: '',
  manual: ' · on request',
  mail: ' · new mail',
  webhook: ' · webhook',
};

export function History({ schedule }: { schedule: Schedule }): ReactNode {
  const history = useWorkspacePages(
    ['schedules', schedule.id, 'history'],
    (path, cursor) =>
      api.GET(`${ONE}/history`, {
        params: { path: { ...path, scheduleId: schedule.id }, query: { cursor, limit: 20 } },
      }),
    { refetchInterval: 3000 },
  );
  return (
    <Section title="History">
      <Loaded query={history}>
        {(firings) =>
          firings.length === 0 ? (
            <EmptyState icon={HistoryIcon} title="It has not run yet" />
          ) : (
            <List>
              {firings.map((firing) => (
                <FiringRow key={firing.id} firing={firing} schedule={schedule} />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={history} />
    </Section>
  );
}

function FiringRow({ firing, schedule }: { firing: Firing; schedule: Schedule }): ReactNode {
  const [tone, words] = STATES[firing.state];
  const title = formatInZone(firing.createdAt, schedule.timeZone) + CAUSES[firing.cause];
  const link = firing.conversationId && (
    <WorkspaceLink
      to={`/bots/${schedule.botId}/c/${firing.conversationId}`}
      className="after:absolute after:inset-0 hover:underline"
    >
      {title}
    </WorkspaceLink>
  );
  return (
    <ListRow title={link ?? title} description={firing.reason?.message ?? firing.summary}>
      <Status tone={tone}>{words}</Status>
    </ListRow>
  );
}
