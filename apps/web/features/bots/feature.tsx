import { type Feature, forBotOwner, lazy, useBots } from '../../core/index.ts';
import { BotCards, SidebarBots } from './bot-lists.tsx';

export default {
  routes: [{ path: 'bots/new', component: lazy(() => import('./new-bot-page.tsx'), 'NewBotPage') }],
  sidebarSections: [{ order: 10, component: SidebarBots }],
  homeCards: [{ order: 20, wide: true, component: BotCards }],
  botTabs: [
    {
      path: 'settings',
      label: 'Settings',
      order: 100,
      when: forBotOwner,
      component: lazy(() => import('./settings-tab.tsx'), 'SettingsTab'),
    },
  ],
  botSettings: [
    { order: 10, component: lazy(() => import('./settings-tab.tsx'), 'Identity') },
    { order: 80, component: lazy(() => import('./sharing.tsx'), 'Sharing') },
    { order: 100, component: lazy(() => import('./settings-tab.tsx'), 'SleepOrDelete') },
  ],
  onboardingSteps: [
    {
      order: 20,
      title: 'Create a bot',
      description: 'Start from mail triage, a morning briefing, research or a blank page.',
      action: 'Create a bot',
      useProgress() {
        const bots = useBots().data;
        return bots && { done: bots.length > 0, to: '/bots/new' };
      },
    },
  ],
} satisfies Feature;
