import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const request = { params: await scene.params(), body: { name: 'Private' } };
    return (await dataOf(scene.owner.api.POST('/api/workspaces/{workspaceId}/bots', request))).id;
  },
};
