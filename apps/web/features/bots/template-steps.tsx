import { CalendarClock, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AppNeed, BotTemplate } from '#contracts/bot-templates';
import { Button, IconTile, List, ListRow } from '../../components/index.ts';
import { api, useBot, useWorkspaceQuery, WorkspaceLink } from '../../core/index.ts';
import { useConnections, useGrants } from '../connections/queries.ts';
import { useCatalog } from '../apps/queries.ts';

/** What a bot still lacks to do what its template promises. */
export function TemplateSteps({ template }: { template: BotTemplate }): ReactNode {
  const bot = useBot().id;
  const grants = useGrants().data?.items;
  const offered = useCatalog().data?.items.filter(({ needs }) => needs !== 'operator-setup');
  const schedules = useWorkspaceQuery(['schedules', bot, 'any'], (path) =>
    api.GET('/api/workspaces/{workspaceId}/schedules', { params: { path, query: { bot, limit: 1 } } }),
  ).data?.items;
  if (!grants || !offered || !schedules) return null;

  const missing = template.apps.flatMap((need) => {
    const isMet = grants.some(
      ({ enabled, catalogEntry }) => enabled && need.entries.includes(catalogEntry ?? ''),
    );
    const app = need.entries.find((entry) => offered.some(({ id }) => id === entry));
    return app && !isMet ? [<AppStep key={app} need={need} app={app} />] : [];
  });
  const schedule = schedules.length === 0 && template.schedule;
  if (missing.length === 0 && !schedule) return null;
  return (
    <List aria-label="To finish setting up">
      {missing}
      {schedule && (
        <ListRow
          icon={<IconTile icon={CalendarClock} />}
          title="Let it work by itself"
          description={`${schedule.name}, ${schedule.when}.`}
        >
          <Button asChild size="sm">
            <WorkspaceLink to={`/bots/${bot}/schedules`}>Set the schedule</WorkspaceLink>
          </Button>
        </ListRow>
      )}
    </List>
  );
}

function AppStep({ need, app }: { need: AppNeed; app: string }): ReactNode {
  const bot = useBot().id;
  const [owned] = useConnections({ entry: need.entries.join(',') }, 1) ?? [];
  return (
    <ListRow
      icon={<IconTile icon={Plug} />}
      title={`It needs your ${need.what}`}
      description={owned && `${owned.name} is connected, but not switched on for this bot.`}
    >
      <Button asChild size="sm" variant="primary">
        {owned ? (
          <WorkspaceLink to={`/bots/${bot}/tools`}>Switch on {owned.name}</WorkspaceLink>
        ) : (
          <WorkspaceLink to="/apps" search={{ app, bot }}>
            Connect your {need.what}
          </WorkspaceLink>
        )}
      </Button>
    </ListRow>
  );
}
