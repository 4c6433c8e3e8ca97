import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  soloRoutes: [{ path: 'consent', component: lazy(() => import('./consent-page.tsx'), 'ConsentPage') }],
  botTabs: [
    {
      path: 'mcp',
      label: 'MCP',
      group: 'Channels',
      order: 70,
      when: forBotOwner,
      component: lazy(() => import('./mcp-tab.tsx'), 'McpTab'),
    },
  ],
} satisfies Feature;
