import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'workspace',
  create: async ({ owner }) => owner.workspaceId,
};
