import { grantsOf } from '../connections.ts';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    await scene.need('connectionId');
    return (await grantsOf(scene.owner, { id: await scene.need('botId') }))[0]!.id;
  },
};
