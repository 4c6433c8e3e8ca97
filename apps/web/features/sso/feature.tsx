import { type Feature, lazy } from '../../core/index.ts';

export default {
  soloRoutes: [
    { path: 'sso', public: true, component: lazy(() => import('./sign-on.tsx'), 'SignOnPage') },
    { path: 'sso/$problem', public: true, component: lazy(() => import('./sign-on.tsx'), 'SignOnPage') },
  ],
  accountTabs: [
    {
      path: 'sso',
      label: 'Single sign-on',
      order: 60,
      component: lazy(() => import('./sign-on.tsx'), 'LinkTab'),
    },
  ],
  adminTabs: [
    {
      path: 'sso',
      label: 'Single sign-on',
      order: 26,
      component: lazy(() => import('./providers-tab.tsx'), 'ProvidersTab'),
    },
  ],
} satisfies Feature;
