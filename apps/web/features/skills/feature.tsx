import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'skills',
      label: 'Skills',
      group: 'Knowledge',
      order: 52,
      when: forBotOwner,
      component: lazy(() => import('./skills-tab.tsx'), 'SkillsTab'),
    },
  ],
} satisfies Feature;
