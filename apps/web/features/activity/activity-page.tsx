import { Download, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ActivityKind } from '#contracts/activity';
import {
  Button,
  EmptyState,
  Loaded,
  LoadMore,
  Page,
  PageHeader,
  SearchInput,
  Section,
  Select,
  Skeleton,
} from '../../components/index.ts';
import {
  api,
  useBots,
  useDebounced,
  useWorkspace,
  useWorkspacePages,
  useWorkspaceQuery,
  WorkspaceLink,
} from '../../core/index.ts';
import { Entries } from './entries.tsx';

const ACTIVITY = '/api/workspaces/{workspaceId}/activity';
const KINDS: Record<ActivityKind, string> = {
  tool: 'Tool calls',
  host: 'Hosts',
  approval: 'Approvals',
  sign_in: 'Sign-ins',
  setting: 'Settings',
};

export function ActivityPage(): ReactNode {
  const [typed, setTyped] = useState('');
  const [kind, setKind] = useState('');
  const [bot, setBot] = useState('');
  const search = useDebounced(typed);
  const bots = useBots().data ?? [];
  const filter = Object.fromEntries(Object.entries({ search, kind, bot }).filter(([, value]) => value));
  const entries = useWorkspacePages(['activity', filter], (path, cursor) =>
    api.GET(ACTIVITY, { params: { path, query: { ...filter, cursor } } }),
  );
  const download = (
    <Button asChild>
      <a
        download
        href={`/api/workspaces/${useWorkspace().id}/activity/export?${new URLSearchParams(filter)}`}
      >
        <Download /> Export CSV
      </a>
    </Button>
  );
  return (
    <Page>
      <PageHeader
        title="Activity"
        description="What your bots and connections did, and what you changed."
        actions={download}
      />
      <div className="grid grid-cols-1 gap-3">
        <div className="grid grid-cols-1 gap-2 sm:grid-cols-[1fr_11rem_11rem]">
          <SearchInput
            label="Search activity"
            maxLength={200}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          <Select aria-label="Kind" value={kind} onChange={({ target }) => setKind(target.value)}>
            <option value="">Everything</option>
            {Object.entries(KINDS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
          <Select aria-label="Bot" value={bot} onChange={({ target }) => setBot(target.value)}>
            <option value="">All bots</option>
            {bots.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        </div>
        <Loaded query={entries}>
          {(items) =>
            items.length > 0 ? (
              <Entries entries={items} />
            ) : (
              <EmptyState
                icon={ScrollText}
                title={Object.keys(filter).length > 0 ? 'Nothing matches' : 'Nothing yet'}
              />
            )
          }
        </Loaded>
        <LoadMore query={entries} />
      </div>
    </Page>
  );
}

export function RecentActivity(): ReactNode {
  const recent = useWorkspaceQuery(['activity', 'recent'], (path) =>
    api.GET(ACTIVITY, { params: { path, query: { kind: 'tool', limit: 3 } } }),
  );
  const all = (
    <Button asChild size="sm" variant="ghost">
      <WorkspaceLink to="/activity">All activity</WorkspaceLink>
    </Button>
  );
  return (
    <Section title="What your bots did" actions={all}>
      <Loaded query={recent} skeleton={<Skeleton rows={2} />}>
        {({ items }) =>
          items.length > 0 ? (
            <Entries entries={items} brief />
          ) : (
            <EmptyState icon={ScrollText} title="Nothing yet">
              Each use of an app shows here.
            </EmptyState>
          )
        }
      </Loaded>
    </Section>
  );
}
