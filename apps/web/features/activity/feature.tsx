import { ScrollText } from 'lucide-react';
import { type Feature, lazy } from '../../core/index.ts';

export default {
  routes: [{ path: 'activity', component: lazy(() => import('./activity-page.tsx'), 'ActivityPage') }],
  sidebar: [{ label: 'Activity', icon: ScrollText, to: '/activity', order: 60 }],
  homeCards: [{ order: 14, component: lazy(() => import('./activity-page.tsx'), 'RecentActivity') }],
} satisfies Feature;
