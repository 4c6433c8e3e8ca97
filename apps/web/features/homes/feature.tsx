import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'memory',
      label: 'Memory',
      group: 'Knowledge',
      order: 50,
      when: forBotOwner,
      component: lazy(() => import('./memory-tab.tsx'), 'MemoryTab'),
    },
    {
      path: 'files',
      label: 'Files',
      group: 'Knowledge',
      order: 55,
      when: forBotOwner,
      component: lazy(() => import('./files-tab.tsx'), 'FilesTab'),
    },
    {
      path: 'history',
      label: 'History',
      group: 'Knowledge',
      order: 60,
      when: forBotOwner,
      component: lazy(() => import('./history-tab.tsx'), 'HistoryTab'),
    },
  ],
} satisfies Feature;
