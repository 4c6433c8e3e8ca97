import { ChartColumn, Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  formatCost,
  formatTokens,
  type Spender,
  type SpenderQuery,
  type UsageSummary,
} from '#contracts/usage';
import {
  Button,
  Card,
  EmptyState,
  List,
  ListRow,
  Loaded,
  Page,
  PageHeader,
  Section,
  Segmented,
} from '../../components/index.ts';
import { api, useWorkspace, useWorkspaceQuery } from '../../core/index.ts';
import { ChangeCap, WorkspaceCaps } from './caps.tsx';
import { DayChart, Figures, type Measure, tellingMeasure, useUsage } from './overview.tsx';

const SPANS = ['7', '30', '90'].map((value) => ({ value, label: `${value} days` }));
const MEASURES = [
  { value: 'dollars', label: 'Cost' },
  { value: 'tokens', label: 'Tokens' },
] as const;
const LEVELS = [
  { value: 'bot', label: 'Bots' },
  { value: 'conversation', label: 'Conversations' },
  { value: 'schedule', label: 'Schedules' },
] as const;

const firstDayOf = (span: string): string =>
  new Date(Date.now() - (Number(span) - 1) * 86_400_000).toISOString().slice(0, 10);

export function UsagePage(): ReactNode {
  const workspace = useWorkspace();
  const isAdmin = workspace.role === 'admin';
  const [span, setSpan] = useState('30');
  const from = firstDayOf(span);
  const actions = (
    <>
      <Segmented label="Days" value={span} onChange={setSpan} options={SPANS} />
      <Button asChild size="sm">
        <a href={`/api/workspaces/${workspace.id}/usage/export?from=${from}`} download>
          <Download /> Export CSV
        </a>
      </Button>
    </>
  );
  return (
    <Page>
      <PageHeader
        title="Usage"
        description={isAdmin ? "What this workspace's bots have spent." : 'What your bots have spent.'}
        actions={actions}
      />
      <Loaded query={useUsage(from)}>{(summary) => <Overview {...summary} />}</Loaded>
      <Spenders from={from} />
      {isAdmin && <WorkspaceCaps />}
    </Page>
  );
}

function Overview({ total, days }: UsageSummary): ReactNode {
  const [measure, setMeasure] = useState<Measure>(tellingMeasure(total));
  return (
    <Card className="grid grid-cols-1 gap-5">
      <div className="flex flex-wrap items-start justify-between gap-4">
        <Figures
          items={{
            Cost: formatCost(total),
            Tokens: formatTokens(total.tokens),
            Calls: total.calls.toLocaleString('en'),
          }}
        />
        <Segmented label="Chart" value={measure} onChange={setMeasure} options={MEASURES} />
      </div>
      <DayChart days={days} measure={measure} className="h-36" />
      {total.unpricedCalls > 0 && (
        <p className="text-[0.8125rem] text-muted">
          Calls to a model without a price count in tokens only. Whoever added the model can give it one.
        </p>
      )}
    </Card>
  );
}

function Spenders({ from }: { from: string }): ReactNode {
  const [by, setBy] = useState<SpenderQuery['by']>('bot');
  const spenders = useWorkspaceQuery(['spenders', from, by], (path) =>
    api.GET('/api/workspaces/{workspaceId}/usage/spenders', { params: { path, query: { from, by } } }),
  );
  return (
    <Section
      title="What spent most"
      actions={<Segmented label="List" value={by} onChange={setBy} options={LEVELS} />}
    >
      <Loaded query={spenders}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={ChartColumn} title={`No ${by} spent anything on these days`} />
          ) : (
            <List>
              {items.map((spender) => (
                <SpenderRow key={spender.id} by={by} spender={spender} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function SpenderRow({ by, spender }: { by: SpenderQuery['by']; spender: Spender }): ReactNode {
  const { id, name, mine, botName, ownerName } = spender;
  const title = name ?? `A ${mine ? 'deleted' : 'private'} ${by}`;
  return (
    <ListRow title={title} description={by === 'bot' ? ownerName : `${botName} · ${ownerName}`}>
      <span className="text-muted tabular-nums">{formatTokens(spender.tokens)} tokens</span>
      <span className="min-w-16 text-right font-medium tabular-nums">{formatCost(spender)}</span>
      {by === 'conversation' && name !== null && (
        <ChangeCap label="Cap" title={title} target={{ route: by, ids: { conversationId: id } }} />
      )}
    </ListRow>
  );
}
