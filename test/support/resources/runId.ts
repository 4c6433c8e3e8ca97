import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const request = { params: await scene.params('conversationId'), body: { text: 'Hello' } };
    return (
      await dataOf(
        scene.owner.api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', request),
      )
    ).id;
  },
};
