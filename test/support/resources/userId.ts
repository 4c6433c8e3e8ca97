import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'workspace',
  create: async ({ world, owner }) => (await world.addColleague(owner)).id,
};
