import { House, Settings } from 'lucide-react';
import { type Feature, lazy } from '../../core/index.ts';

export default {
  routes: [{ path: '/', component: lazy(() => import('./home-page.tsx'), 'HomePage') }],
  sidebar: [
    { label: 'Home', icon: House, to: '/', order: 0 },
    { label: 'Workspace', icon: Settings, to: '/settings', order: 90 },
  ],
} satisfies Feature;
