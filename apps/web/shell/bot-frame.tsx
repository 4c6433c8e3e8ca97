import { Outlet } from '@tanstack/react-router';
import { SquarePen } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Badge,
  BotAvatar,
  Button,
  LinkPills,
  LinkTabs,
  Loaded,
  Page,
  PageTitle,
  Status,
} from '../components/index.ts';
import { api, isKind, useBot, useParam, useWorkspaceQuery, WorkspaceLink } from '../core/index.ts';
import { BotContext } from '../core/session.ts';
import { NotFound } from './not-found.tsx';
import { contentsOf } from './slots.tsx';
import { useTabs } from './tabbed-page.tsx';

export function BotFrame(): ReactNode {
  const botId = useParam('botId');
  const bot = useWorkspaceQuery(
    ['bots', botId],
    (path) => api.GET('/api/workspaces/{workspaceId}/bots/{botId}', { params: { path: { ...path, botId } } }),
    { refetchInterval: 30_000 },
  );
  if (isKind(bot.error, 'not_found')) return <NotFound />;
  if (!bot.data) {
    return (
      <Page>
        <Loaded query={bot}>{() => null}</Loaded>
      </Page>
    );
  }
  return (
    <BotContext value={bot.data}>
      <BotTabs />
    </BotContext>
  );
}

function BotTabs(): ReactNode {
  const bot = useBot();
  const { links, siblings, current } = useTabs({ path: `bots/${bot.id}`, tabs: contentsOf('botTabs') });
  return (
    <>
      <PageTitle>{current?.path ? `${current.label} · ${bot.name}` : bot.name}</PageTitle>
      <div className="flex shrink-0 items-center gap-2.5 px-4 pt-3 sm:px-6">
        <BotAvatar bot={bot} />
        <h1 className="truncate font-display text-xl font-medium">{bot.name}</h1>
        <span title="A bot sleeps when it is idle, and wakes on a message." className="flex pt-0.5 pl-1">
          <Status tone={bot.awake ? 'ok' : 'neutral'}>{bot.awake ? 'Awake' : 'Asleep'}</Status>
        </span>
        {!bot.mine && <Badge className="max-sm:hidden">Shared by {bot.owner.name}</Badge>}
        <Button asChild size="sm" icon={SquarePen} className="ml-auto">
          <WorkspaceLink to={`/bots/${bot.id}`} exact>
            <span className="max-sm:sr-only">New conversation</span>
          </WorkspaceLink>
        </Button>
      </div>
      <LinkTabs label="Bot" tabs={links} className="px-1 sm:px-4" />
      {current?.fill ? (
        <Outlet />
      ) : (
        <Page>
          {siblings.length > 0 && <LinkPills label={current?.group ?? ''} tabs={siblings} />}
          <Outlet />
        </Page>
      )}
    </>
  );
}
