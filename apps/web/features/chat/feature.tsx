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
        // Bots are listed newest first, and whoever has talked to any has most likely talked to an early one.
        const early = bots?.slice(-5).map(({ id }) => id) ?? [];
        const botId = early.at(-1);
        const { data } = useWorkspaceQuery(
          ['conversations', 'any', early],
          async (path) => {
            const answers = await Promise.all(
              early.map((id) =>
                api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
                  params: { path: { ...path, botId: id }, query: { limit: 1 } },
                }),
              ),
            );
            return { data: answers.some((answer) => answer.data?.items.length) };
          },
          { enabled: botId !== undefined },
        );
        if (bots?.length === 0) return { done: false, to: '/bots/new' };
        return data === undefined ? undefined : { done: data, to: `/bots/${botId}` };
      },
    },
  ],
} satisfies Feature;
