import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'channels',
      label: 'Chat platforms',
      group: 'Channels',
      order: 40,
      when: forBotOwner,
      component: lazy(() => import('./channels-tab.tsx'), 'ChannelsTab'),
    },
  ],
} satisfies Feature;
