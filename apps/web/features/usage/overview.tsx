import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Amount, formatCost, formatDollars, formatTokens, type UsageSummary } from '#contracts/usage';
import { Button, Card, cn, Loaded, Section, Skeleton } from '../../components/index.ts';
import { api, useWorkspaceQuery, WorkspaceLink } from '../../core/index.ts';

export type Measure = 'dollars' | 'tokens';

const FORMATS = { dollars: formatDollars, tokens: formatTokens };
const dayFormat = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const formatDay = (day = ''): string => dayFormat.format(new Date(day));

export function useUsage(from?: string): UseQueryResult<UsageSummary> {
  return useWorkspaceQuery(['usage', from], (path) =>
    api.GET('/api/workspaces/{workspaceId}/usage', { params: { path, query: { from } } }),
  );
}

/** A chart of cost says nothing about models without a price. */
export function tellingMeasure(total: Amount): Measure {
  return total.dollars === 0 && total.tokens > 0 ? 'tokens' : 'dollars';
}

export function Figures({ items }: { items: Record<string, string> }): ReactNode {
  return (
    <dl className="flex flex-wrap gap-x-6 sm:gap-x-10 gap-y-3">
      {Object.entries(items).map(([label, value]) => (
        <div key={label}>
          <dt className="text-xs text-muted">{label}</dt>
          <dd className="font-display text-2xl font-medium tabular-nums">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function DayChart({
  days,
  measure,
  className,
}: {
  days: UsageSummary['days'];
  measure: Measure;
  className: string;
}): ReactNode {
  const format = FORMATS[measure];
  const peak = days.reduce((most, day) => (day[measure] >= most[measure] ? day : most));
  const summary =
    peak[measure] > 0
      ? `Most in a day: ${format(peak[measure])}, on ${formatDay(peak.day)}`
      : 'Nothing on these days';
  return (
    <figure className="grid grid-cols-1 gap-1.5 text-xs text-muted">
      <figcaption>{summary}</figcaption>
      <div aria-hidden className={cn('flex border-b', days.length > 31 ? 'gap-px' : 'gap-1', className)}>
        {days.map((day) => (
          <div
            key={day.day}
            title={`${formatDay(day.day)}: ${format(day[measure])}`}
            className="flex min-w-0 flex-1 items-end rounded-t-sm hover:bg-hover"
          >
            {day[measure] > 0 && (
              <div
                className="min-h-0.5 w-full rounded-t-sm bg-accent"
                style={{ height: `${(100 * day[measure]) / peak[measure]}%` }}
              />
            )}
          </div>
        ))}
      </div>
      <div aria-hidden className="flex justify-between">
        <span>{formatDay(days[0]?.day)}</span>
        <span>{formatDay(days.at(-1)?.day)}</span>
      </div>
    </figure>
  );
}

function headlines(today: Amount, total: Amount): Record<string, string> {
  if (tellingMeasure(total) === 'tokens')
    return { 'Tokens today': formatTokens(today.tokens), 'Tokens in 30 days': formatTokens(total.tokens) };
  return { Today: formatCost(today), '30 days': formatCost(total), Tokens: formatTokens(total.tokens) };
}

export function CostCard(): ReactNode {
  const link = (
    <Button asChild size="sm" variant="ghost">
      <WorkspaceLink to="/usage">See usage</WorkspaceLink>
    </Button>
  );
  return (
    <Section title="What it cost" actions={link}>
      <Loaded query={useUsage()} skeleton={<Skeleton rows={2} />}>
        {({ total, days }) => (
          <Card className="grid grid-cols-1 gap-4">
            <Figures items={headlines(days.at(-1) ?? total, total)} />
            <DayChart days={days} measure={tellingMeasure(total)} className="h-14" />
          </Card>
        )}
      </Loaded>
    </Section>
  );
}
