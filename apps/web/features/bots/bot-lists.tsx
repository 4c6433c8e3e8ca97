import { Bird, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  BotAvatar,
  Button,
  EmptyState,
  Loaded,
  LoadMore,
  Section,
  Skeleton,
  Status,
} from '../../components/index.ts';
import { useBots, WorkspaceLink } from '../../core/index.ts';
import { SidebarLink, SidebarSection } from '../../shell/sidebar-parts.tsx';

export function SidebarBots(): ReactNode {
  const bots = useBots();
  return (
    <SidebarSection title="Bots">
      <Loaded query={bots} skeleton={<Skeleton rows={1} className="h-9" />}>
        {(items) =>
          items.map((bot) => (
            <SidebarLink key={bot.id} to={`/bots/${bot.id}`}>
              <BotAvatar bot={bot} className="size-5" />
              <span className="truncate">{bot.name}</span>
            </SidebarLink>
          ))
        }
      </Loaded>
      <LoadMore query={bots} />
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
            <ul className="grid grid-cols-[repeat(auto-fill,minmax(15rem,1fr))] gap-3">
              {bots.map((bot) => (
                <li key={bot.id} className="grid grid-cols-1">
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
                      {bot.mine
                        ? bot.persona.slice(0, 200) || 'A general assistant.'
                        : `Shared by ${bot.owner.name}`}
                    </span>
                  </WorkspaceLink>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
