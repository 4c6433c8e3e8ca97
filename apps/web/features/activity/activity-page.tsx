import { Download, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ActivityEntry, ActivityKind } from '#contracts/activity';
import { visible } from '#contracts/approvals';
import {
  Button,
  EmptyState,
  List,
  Loaded,
  LoadMore,
  Page,
  PageHeader,
  RelativeTime,
  SearchInput,
  Section,
  Select,
  Status,
  type Tone,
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

const ACTIVITY = '/api/workspaces/{workspaceId}/activity';
const KINDS: Record<ActivityKind, string> = {
  tool: 'Tool calls',
  host: 'Hosts',
  approval: 'Approvals',
  sign_in: 'Sign-ins',
  setting: 'Settings',
};
const TONES: Record<string, Tone> = {
  succeeded: 'ok',
  allowed: 'ok',
  failed: 'danger',
  refused: 'danger',
  unknown: 'warn',
  requested: 'info',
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
              <EmptyState icon={ScrollText} title="Nothing matches" />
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
  if (!recent.data) return null;
  const all = (
    <Button asChild size="sm">
      <WorkspaceLink to="/activity">All activity</WorkspaceLink>
    </Button>
  );
  return (
    <Section title="What your bots did" actions={all}>
      {recent.data.items.length > 0 ? (
        <Entries entries={recent.data.items} brief />
      ) : (
        <EmptyState icon={ScrollText} title="Nothing yet">
          Each use of an app shows here.
        </EmptyState>
      )}
    </Section>
  );
}

function Entries({ entries, brief }: { entries: ActivityEntry[]; brief?: boolean }): ReactNode {
  return (
    <List>
      {entries.map(
        ({ id, kind, name, count, outcome, actor, botId, botName, conversationId, detail, createdAt }) => (
          <li key={id} className="grid grid-cols-1 gap-1 px-4 py-3">
            <div className="flex items-start justify-between gap-3">
              <span className="font-medium wrap-anywhere">
                {visible(kind === 'tool' ? name.replaceAll('_', ' ') : name)}{' '}
                {count > 1 && <span className="font-normal text-muted">{count} times</span>}
              </span>
              <Status tone={TONES[outcome] ?? 'neutral'}>
                {outcome === 'succeeded' ? 'Done' : outcome.replace(/^./, (first) => first.toUpperCase())}
              </Status>
            </div>
            {!brief && detail && detail !== '{}' && (
              <code className="text-xs wrap-anywhere text-muted">{visible(detail)}</code>
            )}
            <p className="flex flex-wrap gap-x-3 text-xs text-muted">
              <RelativeTime time={createdAt} />
              {botId && (
                <WorkspaceLink
                  to={`/bots/${botId}${conversationId ? `/c/${conversationId}` : ''}`}
                  className="underline"
                >
                  {botName}
                </WorkspaceLink>
              )}
              {actor}
            </p>
          </li>
        ),
      )}
    </List>
  );
}
