import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'memory',
      label: 'Memory',
      order: 50,
      when: forBotOwner,
      component: lazy(() => import('./memory-tab.tsx'), 'MemoryTab'),
    },
    {
      path: 'files',
      label: 'Files',
      order: 55,
      when: forBotOwner,
      component: lazy(() => import('./files-tab.tsx'), 'FilesTab'),
    },
    {
      path: 'history',
      label: 'History',
      order: 60,
      when: forBotOwner,
      component: lazy(() => import('./history-tab.tsx'), 'HistoryTab'),
    },
  ],
} satisfies Feature;
