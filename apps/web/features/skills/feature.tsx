import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'skills',
      label: 'Skills',
      order: 20,
      when: forBotOwner,
      component: lazy(() => import('./skills-tab.tsx'), 'SkillsTab'),
    },
  ],
} satisfies Feature;
