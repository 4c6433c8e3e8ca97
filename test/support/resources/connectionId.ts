import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const params = { path: { workspaceId: scene.owner.workspaceId } };
    // A command, so that its test sends nothing anywhere.
    const body = { name: 'fixture', server: { command: 'false' }, botIds: [await scene.need('botId')] };
    return (await dataOf(scene.owner.api.POST('/api/workspaces/{workspaceId}/connections', { params, body })))
      .id;
  },
};
