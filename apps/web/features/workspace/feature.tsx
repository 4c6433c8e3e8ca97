import { type Feature, lazy } from '../../core/index.ts';

export default {
  workspaceTabs: [
    {
      path: 'members',
      label: 'Members',
      order: 10,
      component: lazy(() => import('./members-tab.tsx'), 'MembersTab'),
    },
    {
      path: 'general',
      label: 'General',
      order: 100,
      component: lazy(() => import('./general-tab.tsx'), 'GeneralTab'),
    },
  ],
} satisfies Feature;
