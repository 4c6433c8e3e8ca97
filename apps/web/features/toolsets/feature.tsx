import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'built-in',
      label: 'Built in',
      group: 'Tools',
      order: 11,
      component: lazy(() => import('./built-in-tab.tsx'), 'BuiltInTab'),
    },
  ],
  botBuiltIns: [
    { order: 20, component: lazy(() => import('./toolsets.tsx'), 'Toolsets') },
    { order: 70, when: forBotOwner, component: lazy(() => import('./variables.tsx'), 'Variables') },
  ],
  adminTabs: [
    {
      path: 'tools',
      label: 'Tools',
      order: 15,
      component: lazy(() => import('./providers-tab.tsx'), 'ProvidersTab'),
    },
  ],
} satisfies Feature;
