import { type Feature, lazy } from '../../core/index.ts';

export default {
  botSettings: [{ order: 50, component: lazy(() => import('./network-section.tsx'), 'NetworkSection') }],
} satisfies Feature;
