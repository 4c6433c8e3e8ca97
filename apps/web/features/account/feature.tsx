import { type Feature, lazy } from '../../core/index.ts';

export default {
  accountTabs: [
    {
      path: 'profile',
      label: 'Profile',
      order: 10,
      component: lazy(() => import('./profile-tab.tsx'), 'ProfileTab'),
    },
    {
      path: 'second-factor',
      label: 'Second factor',
      order: 15,
      component: lazy(() => import('./second-factor-tab.tsx'), 'SecondFactorTab'),
    },
    {
      path: 'tokens',
      label: 'API tokens',
      order: 20,
      component: lazy(() => import('./tokens-tab.tsx'), 'TokensTab'),
    },
  ],
  adminTabs: [
    {
      path: 'reset-links',
      label: 'Reset links',
      order: 90,
      component: lazy(() => import('./reset-links-tab.tsx'), 'ResetLinksTab'),
    },
  ],
} satisfies Feature;
