import { LayoutGrid } from 'lucide-react';
import { type Feature, forAdmins, lazy } from '../../core/index.ts';
import { useConnections } from '../connections/queries.ts';

const apps = (): Promise<typeof import('./apps-page.tsx')> => import('./apps-page.tsx');

export default {
  routes: [{ path: 'apps', component: lazy(apps, 'AppsPage') }],
  soloRoutes: [
    {
      path: 'directory',
      public: true,
      component: lazy(() => import('./public-page.tsx'), 'PublicDirectory'),
    },
  ],
  sidebar: [
    {
      label: 'Apps',
      icon: LayoutGrid,
      to: '/apps',
      alsoAt: '/connections',
      order: 15,
      useBadge: () => useConnections({ only: 'needs_owner' })?.length,
    },
  ],
  botTools: [{ order: 20, component: lazy(apps, 'ToolsCatalog') }],
  connectionSources: [{ order: 10, component: lazy(apps, 'AppsHint') }],
  connectionSections: [
    { order: 15, component: lazy(() => import('./app-key-section.tsx'), 'AppKeySection') },
  ],
  workspaceTabs: [
    {
      path: 'catalog',
      label: 'Catalog',
      order: 60,
      when: forAdmins,
      component: lazy(() => import('./own-entries.tsx'), 'WorkspaceEntries'),
    },
  ],
  adminTabs: [
    { path: 'apps', label: 'Apps', order: 20, component: lazy(() => import('./admin-tab.tsx'), 'AppsAdmin') },
  ],
  onboardingSteps: [
    {
      order: 30,
      title: 'Connect an app',
      description: 'Sign in to your mail, your calendar, Notion or another app, and your bot can use it.',
      action: 'Connect an app',
      useProgress() {
        const items = useConnections({ only: 'granted' }, 1);
        return items && { done: items.length > 0, to: '/apps' };
      },
    },
  ],
} satisfies Feature;
