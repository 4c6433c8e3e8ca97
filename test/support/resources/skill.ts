import type { Resource } from '../resource.ts';

export const resource: Resource = { visibleTo: 'everyone', create: async () => 'counting' };
