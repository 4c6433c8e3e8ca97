import { Link } from '@tanstack/react-router';
import { Tabs as Radix } from 'radix-ui';
import type { ReactNode } from 'react';
import { cn } from './cn.ts';

const BAR =
  'flex shrink-0 sm:gap-1 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)] [scrollbar-width:none] pointer-fine:md:flex-wrap';
const TAB =
  'flex h-10 shrink-0 items-center gap-2 border-b-2 border-transparent px-1.5 font-medium text-muted max-sm:grow max-sm:justify-center max-sm:text-[0.8125rem] sm:px-2.5 -outline-offset-2 transition-colors hover:text-ink data-[state=active]:border-accent data-[state=active]:text-ink';

/** Panels inside one page. */
export function Tabs(props: { label: string; tabs: { label: string; content: ReactNode }[] }): ReactNode {
  return (
    <Radix.Root defaultValue="0" className="min-w-0">
      <Radix.List aria-label={props.label} className={BAR}>
        {props.tabs.map((tab, index) => (
          <Radix.Trigger key={tab.label} value={String(index)} className={TAB}>
            {tab.label}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {props.tabs.map((tab, index) => (
        <Radix.Content key={tab.label} value={String(index)} className="pt-4">
          {tab.content}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}

function reveal(tab: HTMLElement | null): void {
  tab?.scrollIntoView({ block: 'nearest', inline: 'center' });
}

export interface TabLink {
  label: string;
  to: string;
  active: boolean;
}

/** The second level, below `LinkTabs`. */
export function LinkPills({ label, tabs }: { label: string; tabs: TabLink[] }): ReactNode {
  return (
    <nav aria-label={label} className="flex flex-wrap gap-1.5 sm:-mt-3">
      {tabs.map((tab) => (
        <Link
          key={tab.to}
          to={tab.to}
          className={cn(
            'flex h-8 items-center rounded-full px-3.5 font-medium transition-colors',
            tab.active ? 'bg-ink text-surface' : 'bg-sunken text-muted hover:text-ink',
          )}
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

/** Tabs that each have an address. */
export function LinkTabs(props: { label: string; tabs: TabLink[]; className?: string }): ReactNode {
  return (
    <nav aria-label={props.label} className={cn(BAR, props.className)}>
      {props.tabs.map(({ label, to, active }) => (
        <Link
          key={to}
          to={to}
          ref={active ? reveal : undefined}
          activeOptions={{ exact: !active }}
          data-state={active && 'active'}
          className={TAB}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
