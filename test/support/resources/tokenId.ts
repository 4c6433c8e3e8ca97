import { dataOf } from '#api-client';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  create: async ({ owner }) =>
    (await dataOf(owner.api.POST('/api/me/tokens', { body: { name: 'Spare' } }))).id,
};
