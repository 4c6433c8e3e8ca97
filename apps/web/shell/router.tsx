import { type AnyRoute, createRootRoute, createRoute, createRouter, Outlet } from '@tanstack/react-router';
import type { FunctionComponent, ReactNode } from 'react';
import { ErrorNotice, Page, Skeleton } from '../components/index.ts';
import type { Screen, Tab } from '../core/feature.ts';
import { BotFrame } from './bot-frame.tsx';
import { NotFound } from './not-found.tsx';
import { SignedIn } from './signed-in.tsx';
import { contentsOf, features } from './slots.tsx';
import { FirstTab, TabbedPage } from './tabbed-page.tsx';
import { ToLastWorkspace, WorkspaceFrame } from './workspace-frame.tsx';

function route(parent: AnyRoute, { path, component }: Screen): AnyRoute {
  return createRoute({ getParentRoute: () => parent, path: path || '/', component });
}

function layout(parent: AnyRoute, id: string, component: FunctionComponent): AnyRoute {
  return createRoute({ getParentRoute: () => parent, id, component });
}

function nest(parent: AnyRoute, screens: Screen[], ...others: AnyRoute[]): AnyRoute {
  return parent.addChildren([...screens.map((screen) => route(parent, screen)), ...others]);
}

function screensOf(tabs: Tab[]): Screen[] {
  return tabs.flatMap((tab) => [
    tab,
    ...(tab.routes ?? []).map((screen) => ({ ...screen, path: `${tab.path}/${screen.path}` })),
  ]);
}

function tabbedPage(path: string, title: string, tabs: Tab[]): AnyRoute {
  const page = route(workspace, {
    path,
    component: () => <TabbedPage title={title} path={path} tabs={tabs} />,
  });
  return nest(page, [
    { path: '/', component: () => <FirstTab path={path} tabs={tabs} /> },
    ...screensOf(tabs),
  ]);
}

const soloRoutes = features.flatMap((feature) => feature.soloRoutes ?? []);
const root = createRootRoute({ component: Outlet });
const signedIn = layout(root, 'signed-in', SignedIn);
const workspace = route(signedIn, { path: 'w/$workspaceId', component: WorkspaceFrame });

nest(
  workspace,
  [...features.flatMap((feature) => feature.routes ?? []), { path: '$', component: NotFound }],
  nest(route(workspace, { path: 'bots/$botId', component: BotFrame }), screensOf(contentsOf('botTabs'))),
  tabbedPage('settings', 'Workspace', contentsOf('workspaceTabs')),
  tabbedPage('account', 'Your account', contentsOf('accountTabs')),
  tabbedPage('admin', 'Admin', contentsOf('adminTabs')),
);
nest(
  signedIn,
  [
    ...soloRoutes.filter((screen) => !screen.public),
    { path: '/', component: ToLastWorkspace },
    { path: '$', component: ToLastWorkspace },
  ],
  workspace,
);
nest(
  root,
  soloRoutes.filter((screen) => screen.public),
  signedIn,
);

function Failure({ error }: { error: unknown }): ReactNode {
  return (
    <Page>
      <ErrorNotice error={error} />
    </Page>
  );
}

export const router = createRouter({
  routeTree: root,
  defaultPreload: 'intent',
  defaultPendingMinMs: 0,
  defaultPendingComponent: () => (
    <Page>
      <Skeleton />
    </Page>
  ),
  defaultErrorComponent: Failure,
  defaultNotFoundComponent: NotFound,
  // A screen's state belongs to the workspace, bot or conversation in its address.
  defaultRemountDeps: ({ params }) => params,
});
