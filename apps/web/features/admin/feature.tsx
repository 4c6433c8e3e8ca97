import { type Feature, forAdmins, lazy } from '../../core/index.ts';

export default {
  adminTabs: [
    {
      path: 'workers',
      label: 'Workers',
      order: 21,
      component: lazy(() => import('./workers-tab.tsx'), 'WorkersTab'),
    },
    {
      path: 'workspaces',
      label: 'Workspaces',
      order: 22,
      component: lazy(() => import('./workspaces-tab.tsx'), 'WorkspacesTab'),
      routes: [{ path: '$shownId', component: lazy(() => import('./workspace-page.tsx'), 'WorkspacePage') }],
    },
    {
      path: 'people',
      label: 'People',
      order: 24,
      component: lazy(() => import('./people-tab.tsx'), 'PeopleTab'),
    },
  ],
  workspaceTabs: [
    {
      path: 'quotas',
      label: 'Quotas',
      order: 60,
      when: forAdmins,
      component: lazy(() => import('./quotas.tsx'), 'QuotasTab'),
    },
  ],
} satisfies Feature;
