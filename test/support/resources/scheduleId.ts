import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const request = { params: await scene.params('botId'), body: { when: '@yearly', prompt: 'Look back.' } };
    return (
      await dataOf(scene.owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', request))
    ).id;
  },
};
