import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botTabs: [
    {
      path: 'schedules',
      label: 'Schedules',
      order: 30,
      when: forBotOwner,
      component: lazy(() => import('./schedules-tab.tsx'), 'SchedulesTab'),
      routes: [
        {
          path: '$scheduleId',
          component: lazy(() => import('./schedule-page.tsx'), 'SchedulePage'),
        },
      ],
    },
  ],
  homeCards: [
    { order: 12, wide: true, component: lazy(() => import('./results-card.tsx'), 'ResultsCard') },
    { order: 30, wide: true, component: lazy(() => import('./upcoming-card.tsx'), 'UpcomingCard') },
  ],
} satisfies Feature;
