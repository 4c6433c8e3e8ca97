import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ErrorBody } from '#contracts/common';
import { messageOf, RoostError } from '#errors';
import { cn } from './cn.ts';
import { TINTS, type Tone } from './status.tsx';

const ICONS = { ok: CircleCheck, info: Info, warn: TriangleAlert, danger: CircleAlert, neutral: Info };

interface NoticeProps {
  tone?: Tone;
  title?: ReactNode;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function Notice({ tone = 'neutral', title, action, className, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div
      role={tone === 'danger' ? 'alert' : undefined}
      className={cn(
        'flex flex-wrap items-center gap-3 rounded-xl px-3.5 py-3 text-sm',
        TINTS[tone],
        className,
      )}
    >
      <div className="flex min-w-0 grow basis-56 gap-2.5">
        <Icon className="mt-0.5" />
        <div className="grid min-w-0 gap-0.5 text-ink wrap-anywhere">
          {title && <p className="font-medium">{title}</p>}
          {children && <div className="text-ink/85">{children}</div>}
        </div>
      </div>
      {action}
    </div>
  );
}

function wordsOf(error: object): Partial<ErrorBody> {
  // The client's own words for this are meant for a terminal.
  const isUnreachable = error instanceof RoostError && error.code === 'unreachable';
  return isUnreachable
    ? { message: 'Roost does not answer.', fix: 'Check your connection, then try again.' }
    : error;
}

/** The cause and the fix of a thrown error or an `ErrorBody`. Nothing while there is no error. */
export function ErrorNotice({
  error,
  ...props
}: { error: unknown } & Omit<NoticeProps, 'title' | 'children'>): ReactNode {
  if (!error) return null;
  const { message = messageOf(error), fix = 'Reload the page, then try again.' } = wordsOf(error);
  return (
    <Notice tone="danger" title={message} {...props}>
      {fix}
    </Notice>
  );
}

export function EmptyState(props: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}): ReactNode {
  return (
    <div className="grid justify-items-center gap-1.5 rounded-2xl border border-dashed border-line-strong px-6 py-10 text-center">
      <IconTile icon={props.icon} className="mb-2" />
      <p className="font-display text-lg font-medium">{props.title}</p>
      {props.children && <p className="max-w-sm leading-6 text-muted">{props.children}</p>}
      {props.action && <div className="mt-3 flex flex-wrap justify-center gap-2">{props.action}</div>}
    </div>
  );
}

export function IconTile({ icon: Icon, className }: { icon: LucideIcon; className?: string }): ReactNode {
  return (
    <span
      className={cn(
        'grid size-9.5 shrink-0 place-items-center rounded-xl bg-accent/10 text-accent',
        className,
      )}
    >
      <Icon className="size-4.5" />
    </span>
  );
}
