import { type ReactNode, useState } from 'react';
import { type Approval, describeSubject } from '#contracts/approvals';
import {
  Card,
  cn,
  formatDateTime,
  Loaded,
  RelativeTime,
  Skeleton,
  Status,
  type Tone,
} from '../../components/index.ts';
import { api, useWorkspaceQuery } from '../../core/index.ts';
import { Answer } from './answer.tsx';
import { CallDetails } from './call-details.tsx';
import { APPROVALS } from './queries.ts';

const STATES: Record<string, [Tone, string]> = {
  pending: ['warn', 'Needs you'],
  allowed: ['ok', 'Allowed'],
  denied: ['neutral', 'Denied'],
  expired: ['neutral', 'Expired'],
  void: ['neutral', 'Void'],
  running: ['info', 'Allowed, in progress'],
  succeeded: ['ok', 'Allowed and done'],
  failed: ['danger', 'Allowed, but it failed'],
  unknown: ['warn', 'Allowed, outcome unknown'],
  not_run: ['neutral', 'Not run: something had changed'],
};

export function ApprovalById({ approvalId }: { approvalId: string }): ReactNode {
  const [isSettled, setSettled] = useState(false);
  const query = useWorkspaceQuery(
    ['approvals', approvalId],
    (path) => api.GET(`${APPROVALS}/{approvalId}`, { params: { path: { ...path, approvalId } } }),
    { refetchInterval: isSettled ? false : 3000 },
  );
  const { data } = query;
  const isOver = data !== undefined && data.status !== 'pending' && data.outcome !== 'running';
  if (isOver !== isSettled) setSettled(isOver);
  return (
    <Loaded query={query} skeleton={<Skeleton rows={2} />}>
      {(approval) => <ApprovalCard key={approval.id} approval={approval} />}
    </Loaded>
  );
}

/** It never takes the focus, so typing elsewhere cannot answer it. */
export function ApprovalCard({
  approval,
  lead,
  link,
}: {
  approval: Approval;
  lead?: ReactNode;
  link?: ReactNode;
}): ReactNode {
  const { title, subject, status, outcome, mine, note, decidedBy, decidedFrom } = approval;
  const isPending = status === 'pending';
  const [tone, word] = STATES[outcome ?? ''] ?? STATES[status] ?? ['neutral', status];
  const account = 'connection' in subject && subject.connection.account;
  return (
    <Card
      role="group"
      aria-label={title}
      className={cn('grid grid-cols-1 gap-3 p-4', isPending && 'border-warn/50')}
    >
      <div className="flex flex-wrap items-start gap-x-3 gap-y-1">
        {lead}
        <div className="min-w-0 grow basis-48">
          <p className="font-medium wrap-anywhere">{title}</p>
          <p className="text-[0.8125rem] wrap-anywhere text-muted">
            {account && `As ${account}. `}
            {'reason' in subject && subject.reason}
            {subject.kind === 'hosts' &&
              'It could send them anything that it knows. A yes adds them to its list.'}
          </p>
        </div>
        <Status tone={tone}>{isPending && !mine ? 'Waits for its owner' : word}</Status>
      </div>
      <Asked approval={approval} />
      {isPending && mine && <Answer approval={approval} />}
      <p className="flex flex-wrap gap-x-3 text-xs wrap-anywhere text-muted">
        <RelativeTime time={approval.createdAt} />
        {isPending && <span>Expires {formatDateTime(approval.expiresAt)}</span>}
        {decidedBy && (
          <span>{`By ${decidedBy}, from ${decidedFrom}${approval.remember ? ', and remembered' : ''}`}</span>
        )}
        {note && <span className="text-ink">{note}</span>}
        {link}
      </p>
    </Card>
  );
}

/** Never cut or scrolled: what is out of sight would be approved unread. */
function Asked({ approval: { subject } }: { approval: Approval }): ReactNode {
  if (subject.kind === 'tool') return <CallDetails subject={subject} />;
  const isQuestion = subject.kind === 'question' || subject.kind === 'elicitation';
  return (
    <pre
      className={cn(
        'wrap-anywhere whitespace-pre-wrap',
        (isQuestion || subject.kind === 'schedule') && 'font-sans',
        !isQuestion && 'rounded-lg bg-sunken px-3 py-2 text-[0.8125rem] leading-5.5',
      )}
    >
      {describeSubject(subject)}
    </pre>
  );
}
