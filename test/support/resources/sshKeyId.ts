import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

const publicKey = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'B'.repeat(43)}`;

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const route = '/api/workspaces/{workspaceId}/bots/{botId}/ssh/keys';
    return (
      await dataOf(scene.owner.api.POST(route, { params: await scene.params('botId'), body: { publicKey } }))
    ).id;
  },
};
