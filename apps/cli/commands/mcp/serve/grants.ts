import type { McpAccess, McpScope } from '#contracts/bridge';

export interface GrantOptions {
  tools: 'messaging' | 'agent' | 'all';
  conversation?: string[];
  allConversations?: boolean;
  channel?: string[];
  allChannels?: boolean;
  approvals?: boolean;
  tasks?: boolean;
}

export function accessOf(options: GrantOptions): McpAccess {
  const { tools, conversation, allConversations, channel, allChannels } = options;
  const granted: Record<McpScope, unknown> = {
    'messages:read': tools !== 'agent' || conversation || allConversations,
    'messages:send': channel || allChannels,
    approvals: options.approvals,
    tasks: tools === 'all' || options.tasks,
    tools: tools !== 'messaging',
  };
  return {
    scopes: (Object.keys(granted) as McpScope[]).filter((scope) => granted[scope]),
    conversations: allConversations ? 'all' : (conversation ?? 'own'),
    channels: allChannels ? 'all' : (channel ?? []),
  };
}
