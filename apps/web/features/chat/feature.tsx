import { api, type Feature, lazy, useBots, useWorkspaceQuery } from '../../core/index.ts';
import { SidebarConversations } from './conversation-list.tsx';

export default {
  botTabs: [
    {
      path: '',
      label: 'Chat',
      order: 0,
      fill: true,
      component: lazy(() => import('./chat-tab.tsx'), 'NewChat'),
      routes: [{ path: 'c/$conversationId', component: lazy(() => import('./chat-tab.tsx'), 'OpenChat') }],
    },
  ],
  sidebarSections: [{ order: 20, component: SidebarConversations }],
  onboardingSteps: [
    {
      order: 40,
      title: 'Ask it something',
      description: 'It answers here, and remembers what you tell it.',
      action: 'Start a conversation',
      useProgress() {
        const bots = useBots().data;
        // Bots are listed newest first, and whoever has talked to any has most likely talked to their first.
        const botId = bots?.at(-1)?.id ?? '';
        const { data } = useWorkspaceQuery(
          ['conversations', botId, 'any'],
          (path) =>
            api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
              params: { path: { ...path, botId }, query: { limit: 1 } },
            }),
          { enabled: botId !== '' },
        );
        if (bots?.length === 0) return { done: false, to: '/bots/new' };
        return data && { done: data.items.length > 0, to: `/bots/${botId}` };
      },
    },
  ],
} satisfies Feature;
