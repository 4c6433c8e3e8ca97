import type { Resource } from '../resource.ts';

const content = '---\nname: counting\ndescription: How to count birds.\n---\n';

export const resource: Resource = {
  visibleTo: 'everyone',
  async create(scene) {
    const params = await scene.params('botId');
    await scene.owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/skills', {
      params,
      body: { content },
    });
    return 'counting';
  },
};
