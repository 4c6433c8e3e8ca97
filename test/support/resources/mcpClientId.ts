import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const issued = scene.owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/tokens', {
      params: await scene.params('botId'),
      body: { name: 'Editor', access: { scopes: ['tasks'], conversations: [], channels: [] } },
    });
    return (await dataOf(issued)).id;
  },
};
