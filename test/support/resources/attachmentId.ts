import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const uploaded = scene.owner.api.POST(
      '/api/workspaces/{workspaceId}/conversations/{conversationId}/attachments',
      {
        params: { ...(await scene.params('conversationId')), query: { name: 'notes.txt' } },
        headers: { 'content-type': 'application/octet-stream' },
        body: 'Private notes',
        bodySerializer: (text) => text,
      },
    );
    return (await dataOf(uploaded)).id;
  },
};
