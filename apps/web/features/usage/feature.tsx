import { ChartColumn } from 'lucide-react';
import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  routes: [{ path: 'usage', component: lazy(() => import('./usage-page.tsx'), 'UsagePage') }],
  sidebar: [{ label: 'Usage', icon: ChartColumn, to: '/usage', order: 80 }],
  homeCards: [{ order: 16, component: lazy(() => import('./overview.tsx'), 'CostCard') }],
  botSettings: [
    { order: 40, when: forBotOwner, component: lazy(() => import('./caps.tsx'), 'BotCapSetting') },
  ],
} satisfies Feature;
