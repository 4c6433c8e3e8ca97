import { type Feature, lazy } from '../../core/index.ts';

const list = (): Promise<typeof import('./connections-page.tsx')> => import('./connections-page.tsx');
const page = (): Promise<typeof import('./connection-page.tsx')> => import('./connection-page.tsx');
const settings = (): Promise<typeof import('./settings-sections.tsx')> => import('./settings-sections.tsx');
const ofBot = (): Promise<typeof import('./bot-connections.tsx')> => import('./bot-connections.tsx');

export default {
  routes: [
    { path: 'connections', component: lazy(list, 'ConnectionsPage') },
    { path: 'connections/$connectionId', component: lazy(page, 'ConnectionPage') },
  ],
  soloRoutes: [
    {
      path: 'oauth/$outcome',
      public: true,
      component: lazy(() => import('./signed-in-page.tsx'), 'SignedInPage'),
    },
  ],
  connectionsPage: [{ order: 10, component: lazy(list, 'OwnConnections') }],
  connectionSections: [
    { order: 10, component: lazy(page, 'TestSection') },
    { order: 20, component: lazy(page, 'BotsSection') },
    { order: 30, component: lazy(page, 'ToolsSection') },
    { order: 80, component: lazy(settings, 'SettingsSection') },
    { order: 90, component: lazy(settings, 'ServerSection') },
    { order: 100, component: lazy(settings, 'RemovalSection') },
  ],
  botTabs: [{ path: 'tools', label: 'Apps', group: 'Tools', order: 10, component: lazy(ofBot, 'ToolsTab') }],
  botTools: [{ order: 10, component: lazy(ofBot, 'BotConnections') }],
  composerControls: [{ order: 10, component: lazy(ofBot, 'ComposerApps') }],
  toolActions: { sign_in_required: lazy(() => import('./sign-in.tsx'), 'MendSignIn') },
} satisfies Feature;
