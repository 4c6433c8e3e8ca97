import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'channels',
      label: 'Channels',
      order: 30,
      when: forBotOwner,
      component: lazy(() => import('./channels-tab.tsx'), 'ChannelsTab'),
    },
  ],
} satisfies Feature;
