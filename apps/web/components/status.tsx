import type { ComponentProps, ReactNode } from 'react';
import { cn } from './cn.ts';

/** Who must act: `ok` nobody, `info` Roost is on it, `warn` you, `danger` it failed, `neutral` it is off. */
export type Tone = 'ok' | 'info' | 'warn' | 'danger' | 'neutral';

export const TINTS: Record<Tone, string> = {
  ok: 'bg-ok-soft text-ok',
  info: 'bg-info-soft text-info',
  warn: 'bg-warn-soft text-warn',
  danger: 'bg-danger-soft text-danger',
  neutral: 'bg-hover text-muted',
};

const DOTS: Record<Tone, string> = {
  ok: 'bg-ok',
  info: 'animate-pulse bg-info',
  warn: 'bg-warn',
  danger: 'bg-danger',
  neutral: 'bg-line-strong',
};

export function Badge({
  tone = 'neutral',
  className,
  ...props
}: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  const shape =
    'inline-flex h-5.5 w-fit shrink-0 items-center gap-1 rounded-full px-2 text-xs font-medium whitespace-nowrap [&_svg]:size-3';
  return <span className={cn(shape, TINTS[tone], className)} {...props} />;
}

/** A coloured dot, never without words. */
export function Status({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="inline-flex items-center gap-1.5 text-[0.8125rem] font-normal whitespace-nowrap text-muted">
      <span className={cn('size-2 shrink-0 rounded-full', DOTS[tone])} />
      {children}
    </span>
  );
}
