import type { ComponentProps, ReactNode } from 'react';
import { cn } from '../components/index.ts';
import { WorkspaceLink } from '../core/index.ts';

export function SidebarLink({ className, ...props }: ComponentProps<typeof WorkspaceLink>): ReactNode {
  const row =
    'flex h-9 items-center gap-2.5 rounded-lg px-2.5 -outline-offset-2 hover:bg-hover data-[status=active]:bg-surface data-[status=active]:font-medium data-[status=active]:shadow-card';
  return <WorkspaceLink className={cn(row, className)} {...props} />;
}

export function SidebarSection(props: { title: string; action?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div role="group" aria-label={props.title} className="grid grid-cols-1 gap-px">
      <div className="flex h-8 items-center justify-between pl-2.5 text-xs font-medium text-muted">
        {props.title}
        {props.action}
      </div>
      {props.children}
    </div>
  );
}
