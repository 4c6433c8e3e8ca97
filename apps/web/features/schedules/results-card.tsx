import type { ReactNode } from 'react';
import type { ScheduleResult } from '#contracts/schedules';
import {
  BotAvatar,
  ErrorNotice,
  List,
  ListRow,
  RelativeTime,
  Section,
  Status,
} from '../../components/index.ts';
import { api, useWorkspaceQuery, WorkspaceLink } from '../../core/index.ts';

export function ResultsCard(): ReactNode {
  const { data, error } = useWorkspaceQuery(
    ['schedules', 'results'],
    (path) => api.GET('/api/workspaces/{workspaceId}/schedule-results', { params: { path } }),
    { refetchInterval: 60_000 },
  );
  if (!data?.items.length) return <ErrorNotice error={error} />;
  return (
    <Section title="While you were away">
      <List>
        {data.items.map((result) => (
          <Result key={result.id} {...result} />
        ))}
      </List>
    </Section>
  );
}

function Result(result: ScheduleResult): ReactNode {
  const { botId, scheduleId, scheduleName, conversationId, state, summary, reason, createdAt } = result;
  const place = conversationId ? `c/${conversationId}` : `schedules/${scheduleId}`;
  const link = (
    <WorkspaceLink to={`/bots/${botId}/${place}`} className="after:absolute after:inset-0 hover:underline">
      {scheduleName}
    </WorkspaceLink>
  );
  const words = state === 'failed' ? (reason?.message ?? summary) : withoutMarks(summary);
  return (
    <ListRow
      icon={<BotAvatar bot={{ id: botId }} className="size-9.5" />}
      title={link}
      description={<p className="line-clamp-2">{words}</p>}
    >
      <Status tone={state === 'failed' ? 'danger' : 'ok'}>
        {state === 'failed' && 'Failed '}
        <RelativeTime time={createdAt} />
      </Status>
    </ListRow>
  );
}

/** A summary is the start of a reply in Markdown, cut anywhere, so it cannot be parsed. */
function withoutMarks(summary: string): string {
  return summary.replace(/\*\*|`|^#+ /gm, '');
}
