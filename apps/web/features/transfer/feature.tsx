import { type Feature, lazy } from '../../core/index.ts';

export default {
  routes: [{ path: 'import', component: lazy(() => import('./import-page.tsx'), 'ImportPage') }],
  botSettings: [{ order: 90, component: lazy(() => import('./export-section.tsx'), 'ExportSection') }],
} satisfies Feature;
