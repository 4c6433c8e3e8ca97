import { ChevronRight, Globe, Hand, LogIn, type LucideIcon, Settings, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ActivityEntry, ActivityKind } from '#contracts/activity';
import { visible } from '#contracts/approvals';
import { actionOf } from '#contracts/tool-words';
import { capitalised, List, RelativeTime, Status, type Tone } from '../../components/index.ts';
import { WorkspaceLink } from '../../core/index.ts';
import { gistOf, readable } from '../chat/tool-text.ts';

const ICONS: Record<ActivityKind, LucideIcon> = {
  tool: Wrench,
  host: Globe,
  approval: Hand,
  sign_in: LogIn,
  setting: Settings,
};
const TONES: Record<string, Tone> = {
  succeeded: 'ok',
  allowed: 'ok',
  failed: 'danger',
  refused: 'danger',
  unknown: 'warn',
};

export function Entries({ entries, brief }: { entries: ActivityEntry[]; brief?: boolean }): ReactNode {
  return (
    <List>
      {entries.map((entry) => (
        <Entry key={entry.id} entry={entry} brief={brief} />
      ))}
    </List>
  );
}

function titleOf({ kind, name }: ActivityEntry): string {
  const [, app, tool] = (kind === 'tool' && /^(.*): (.+)$/.exec(name)) || [];
  if (app && tool) return `${app} · ${capitalised(actionOf(tool, app))}`;
  return kind === 'tool' ? capitalised(actionOf(name)) : name;
}

function Entry({ entry, brief }: { entry: ActivityEntry; brief?: boolean }): ReactNode {
  const { kind, count, outcome, actor, botId, botName, conversationId, createdAt } = entry;
  const Icon = ICONS[kind];
  return (
    <li className="flex gap-3 px-4 py-3">
      <Icon className="mt-0.5 text-muted" />
      <div className="grid min-w-0 grow grid-cols-1 gap-1">
        <div className="flex items-start justify-between gap-3">
          <span className="font-medium wrap-anywhere">
            {visible(titleOf(entry))}{' '}
            {count > 1 && <span className="font-normal text-muted">{count} times</span>}
          </span>
          <Status tone={TONES[outcome] ?? 'neutral'}>
            {outcome === 'succeeded' ? 'Done' : capitalised(outcome.replaceAll('_', ' '))}
          </Status>
        </div>
        {!brief && <Detail {...entry} />}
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
      </div>
    </li>
  );
}

function Detail({ kind, name, detail }: ActivityEntry): ReactNode {
  if (kind !== 'tool')
    return detail && <p className="text-[0.8125rem] wrap-anywhere text-muted">{visible(detail)}</p>;
  return (
    <details className="group text-[0.8125rem] text-muted">
      <summary className="flex list-none items-center gap-1 rounded-sm hover:text-ink">
        <ChevronRight className="size-3.5 transition-transform group-open:rotate-90" />
        <span className="truncate">{visible(gistOf(detail)) || 'Exact call'}</span>
      </summary>
      <pre className="mt-1.5 rounded-lg bg-sunken px-3 py-2 leading-5.5 wrap-anywhere whitespace-pre-wrap text-ink">
        {visible(`${name}\n${readable(detail)}`)}
      </pre>
    </details>
  );
}
