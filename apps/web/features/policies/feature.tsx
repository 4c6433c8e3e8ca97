import { type Feature, lazy } from '../../core/index.ts';

export default {
  connectionSections: [{ order: 25, component: lazy(() => import('./policy-section.tsx'), 'PolicySection') }],
} satisfies Feature;
