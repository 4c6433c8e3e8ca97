import { Bird, ChevronDown, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Bot } from '#contracts/bots';
import {
  BotAvatar,
  Button,
  cn,
  EmptyState,
  Gradually,
  Loaded,
  LoadMore,
  Section,
  Skeleton,
  Status,
} from '../../components/index.ts';
import { useBots, useParam, WorkspaceLink } from '../../core/index.ts';
import { SidebarLink, SidebarSection } from '../../shell/sidebar-parts.tsx';

/** More would push a bot's conversations out of sight. */
const IN_SIDEBAR = 6;
const ON_HOME = 9;

export function SidebarBots(): ReactNode {
  const bots = useBots();
  const openId = useParam('botId');
  const [showsAll, setShowsAll] = useState(false);
  const isShort = (bots.data?.length ?? 0) <= IN_SIDEBAR + 1;
  return (
    <SidebarSection title="Bots">
      <Loaded query={bots} skeleton={<Skeleton rows={1} className="h-9" />}>
        {(items) =>
          items
            .filter(({ id }, index) => showsAll || isShort || index < IN_SIDEBAR || id === openId)
            .map((bot) => (
              <SidebarLink key={bot.id} to={`/bots/${bot.id}`}>
                <BotAvatar bot={bot} className="size-5" />
                <span className="truncate">{bot.name}</span>
              </SidebarLink>
            ))
        }
      </Loaded>
      {showsAll && <LoadMore query={bots} />}
      {!isShort && (
        <button
          aria-expanded={showsAll}
          className="flex h-9 items-center gap-2.5 rounded-lg px-2.5 text-muted -outline-offset-2 hover:bg-hover"
          onClick={() => setShowsAll(!showsAll)}
        >
          <ChevronDown className={cn('mx-0.5', showsAll && 'rotate-180')} />
          {showsAll ? 'Fewer bots' : 'All bots'}
        </button>
      )}
      <SidebarLink to="/bots/new" className="text-muted">
        <Plus className="mx-0.5" />
        New bot
      </SidebarLink>
    </SidebarSection>
  );
}

export function BotCards(): ReactNode {
  const create = (
    <Button asChild size="sm" icon={Plus}>
      <WorkspaceLink to="/bots/new">New bot</WorkspaceLink>
    </Button>
  );
  return (
    <Section title="Your bots" actions={create}>
      <Loaded query={useBots()} skeleton={<Skeleton rows={1} className="h-32" />}>
        {(bots) =>
          bots.length === 0 ? (
            <EmptyState icon={Bird} title="The roost is empty">
              A bot remembers you, uses your apps and keeps working while your computer is off.
            </EmptyState>
          ) : (
            <Gradually items={bots} step={ON_HOME}>
              {(shown) => (
                <ul className="grid grid-cols-[repeat(auto-fill,minmax(15rem,1fr))] gap-3">
                  {shown.map((bot) => (
                    <BotCard key={bot.id} bot={bot} />
                  ))}
                </ul>
              )}
            </Gradually>
          )
        }
      </Loaded>
    </Section>
  );
}

function BotCard({ bot }: { bot: Bot }): ReactNode {
  return (
    <li className="grid grid-cols-1">
      <WorkspaceLink
        to={`/bots/${bot.id}`}
        className="grid grid-cols-1 content-start gap-3 rounded-2xl border bg-surface p-4 shadow-card transition hover:border-line-strong hover:shadow-float"
      >
        <span className="flex items-center gap-3">
          <BotAvatar bot={bot} className="size-11" />
          <span className="grid min-w-0">
            <span className="truncate font-display text-lg font-medium">{bot.name}</span>
            <Status tone={bot.awake ? 'ok' : 'neutral'}>{bot.awake ? 'Awake' : 'Asleep'}</Status>
          </span>
        </span>
        <span className="line-clamp-2 text-[0.8125rem] text-muted">
          {bot.mine ? bot.persona.slice(0, 200) || 'A general assistant.' : `Shared by ${bot.owner.name}`}
        </span>
      </WorkspaceLink>
    </li>
  );
}
