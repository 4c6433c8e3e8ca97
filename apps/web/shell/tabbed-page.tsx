import { Outlet, useLocation } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { LinkTabs, Page, PageHeader, type TabLink } from '../components/index.ts';
import type { Tab } from '../core/feature.ts';
import { Redirect, useMe, useWorkspace } from '../core/index.ts';
import { NotFound } from './not-found.tsx';
import { useVisible } from './slots.tsx';

interface Tabbed {
  path: string;
  tabs: Tab[];
}

/** `current` is missing where the address is that of a hidden tab. `siblings` are the tabs of its group. */
export function useTabs({ path, tabs }: Tabbed): {
  links: TabLink[];
  siblings: TabLink[];
  current?: Tab;
} {
  const base = `/w/${useWorkspace().id}/${path}`;
  const [, segment = ''] = useLocation().pathname.slice(base.length).split('/');
  const visible = useVisible(tabs);
  const addressed = tabs.find((tab) => tab.path === segment) ?? tabs.find((tab) => tab.path === '');
  const linkTo = (tab: Tab): TabLink => ({
    label: tab.label,
    to: `${base}/${tab.path}`,
    active: tab === addressed,
  });
  const groups = [...Map.groupBy(visible, (tab) => tab.group ?? tab.label)];
  const siblings = groups.find(([, members]) => addressed && members.includes(addressed))?.[1] ?? [];
  return {
    links: groups.map(([label, members]) => ({
      ...linkTo(members[0]!),
      label,
      active: members === siblings,
    })),
    siblings: siblings.length > 1 ? siblings.map(linkTo) : [],
    current: visible.find((tab) => tab === addressed),
  };
}

export function TabbedPage({ title, ...tabbed }: Tabbed & { title: string }): ReactNode {
  const { links } = useTabs(tabbed);
  const { isOperator } = useMe().user;
  if (tabbed.path === 'admin' && !isOperator) return <NotFound />;
  return (
    <Page>
      <div className="grid grid-cols-1 gap-4">
        <PageHeader title={title} />
        <LinkTabs label={title} tabs={links} />
      </div>
      <Outlet />
    </Page>
  );
}

export function FirstTab(tabbed: Tabbed): ReactNode {
  const [first] = useTabs(tabbed).links;
  return first && <Redirect to={first.to} />;
}
