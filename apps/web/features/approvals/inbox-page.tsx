import { Inbox } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Approval, Decision } from '#contracts/approvals';
import {
  Button,
  Checkbox,
  EmptyState,
  ErrorNotice,
  Loaded,
  LoadMore,
  Notice,
  Page,
  PageHeader,
  Section,
  Segmented,
} from '../../components/index.ts';
import {
  api,
  dataOf,
  useAction,
  useParam,
  useWorkspace,
  useWorkspacePages,
  WorkspaceLink,
} from '../../core/index.ts';
import { ApprovalById, ApprovalCard } from './approval-card.tsx';
import { NoticeList } from './notices.tsx';
import { APPROVALS, usePending } from './queries.ts';

const VIEWS = [
  { value: 'waiting', label: 'Waiting' },
  { value: 'history', label: 'History' },
] as const;

export function InboxPage(): ReactNode {
  const [view, setView] = useState<'waiting' | 'history'>('waiting');
  return (
    <Page>
      <PageHeader
        title="Inbox"
        description="What your bots are waiting for."
        actions={<Segmented label="Show" options={VIEWS} value={view} onChange={setView} />}
      />
      {view === 'waiting' ? <Waiting /> : <History />}
      {view === 'waiting' && <NoticeList />}
    </Page>
  );
}

export function ApprovalPage(): ReactNode {
  const inbox = (
    <Button asChild>
      <WorkspaceLink to="/approvals">Open the inbox</WorkspaceLink>
    </Button>
  );
  return (
    <Page>
      <PageHeader title="Request" actions={inbox} />
      <ApprovalById approvalId={useParam('approvalId')} />
    </Page>
  );
}

function linkTo({ bot, conversationId }: Approval): ReactNode {
  return (
    conversationId && (
      <WorkspaceLink to={`/bots/${bot.id}/c/${conversationId}`} className="link">
        Conversation
      </WorkspaceLink>
    )
  );
}

function Waiting(): ReactNode {
  const pending = usePending(3000);
  const path = { workspaceId: useWorkspace().id };
  const [ticked, setTicked] = useState<string[]>([]);
  // Oldest first, so that a new request never moves another under the pointer.
  const approvals = pending.data?.items.toReversed() ?? [];
  const tickable = approvals
    .filter(({ subject }) => subject.kind !== 'question' && subject.kind !== 'elicitation')
    .map(({ id }) => id);
  const ids = tickable.filter((id) => ticked.includes(id));
  const answer = useAction((verdict: Decision['verdict']) =>
    dataOf(api.POST(`${APPROVALS}/decisions`, { params: { path }, body: { ids, verdict } })),
  );
  const tick = ({ id, title }: Approval): ReactNode =>
    tickable.length > 1 &&
    tickable.includes(id) && (
      <Checkbox
        label={<span className="sr-only">Select: {title}</span>}
        className="gap-0"
        checked={ids.includes(id)}
        onChange={({ target }) =>
          setTicked(target.checked ? [...ids, id] : ids.filter((other) => other !== id))
        }
      />
    );
  return (
    <Loaded query={pending}>
      {() => (
        <div className="grid grid-cols-1 gap-3">
          {tickable.length > 1 && (
            <div className="flex flex-wrap items-center gap-2 pl-4">
              <Checkbox
                label="Select all"
                className="grow"
                checked={ids.length === tickable.length}
                onChange={({ target }) => setTicked(target.checked ? tickable : [])}
              />
              <Button
                size="sm"
                variant="primary"
                disabled={ids.length === 0}
                busy={answer.isPending}
                onClick={() => answer.mutate('allow')}
              >
                Allow {ids.length || 'selected'}
              </Button>
              <Button
                size="sm"
                disabled={ids.length === 0}
                busy={answer.isPending}
                onClick={() => answer.mutate('deny')}
              >
                Deny {ids.length || 'selected'}
              </Button>
            </div>
          )}
          <ErrorNotice error={answer.error} />
          {answer.data?.items.map(
            ({ id, error }) =>
              error && (
                <Notice key={id} tone="warn" title={error.message}>
                  {error.fix}
                </Notice>
              ),
          )}
          {approvals.map((approval) => (
            <ApprovalCard
              key={approval.id}
              approval={approval}
              lead={tick(approval)}
              link={linkTo(approval)}
            />
          ))}
          {approvals.length === 0 && (
            <EmptyState icon={Inbox} title="Nothing waits for you">
              When a bot wants to send, change or reach something new, it asks here.
            </EmptyState>
          )}
        </div>
      )}
    </Loaded>
  );
}

function History(): ReactNode {
  const history = useWorkspacePages(['approvals', 'all'], (path, cursor) =>
    api.GET(APPROVALS, { params: { path, query: { cursor, show: 'all', limit: 20 } } }),
  );
  return (
    <Section title="History">
      <Loaded query={history}>
        {(approvals) =>
          approvals.length === 0 ? (
            <EmptyState icon={Inbox} title="No bot has asked yet" />
          ) : (
            approvals.map((approval) => (
              <ApprovalCard key={approval.id} approval={approval} link={linkTo(approval)} />
            ))
          )
        }
      </Loaded>
      <LoadMore query={history} />
    </Section>
  );
}
