import { useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Badge } from '../components/index.ts';
import type { SidebarEntry } from '../core/feature.ts';
import { AccountMenu } from './account-menu.tsx';
import { SidebarLink } from './sidebar-parts.tsx';
import { contentsOf, useVisible, Widgets } from './slots.tsx';
import { WorkspaceMenu } from './workspace-menu.tsx';

export function Sidebar(): ReactNode {
  return (
    <nav aria-label="Main" className="flex w-68 shrink-0 flex-col border-r bg-sunken">
      <div className="p-2.5 pb-1">
        <WorkspaceMenu />
      </div>
      <div className="relative grid grow grid-cols-1 content-start gap-4 overflow-y-auto px-2.5 py-1">
        <div className="grid grid-cols-1 gap-px">
          {useVisible(contentsOf('sidebar')).map((entry) => (
            <Entry key={entry.to} {...entry} />
          ))}
        </div>
        <Widgets of={contentsOf('sidebarSections')} props={{}} />
      </div>
      <div className="border-t p-2">
        <AccountMenu />
      </div>
    </nav>
  );
}

function Entry({ label, icon: Icon, to, alsoAt, useBadge }: SidebarEntry): ReactNode {
  const waiting = useBadge?.();
  const [, , , place] = useLocation().pathname.split('/');
  return (
    <SidebarLink to={to} exact={to === '/'} {...(`/${place}` === alsoAt && { 'data-status': 'active' })}>
      <Icon className="mx-0.5 text-muted" />
      <span className="grow truncate">{label}</span>
      {Boolean(waiting) && <Badge tone="warn">{waiting}</Badge>}
    </SidebarLink>
  );
}
