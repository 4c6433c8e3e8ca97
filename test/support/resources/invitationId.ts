import { invite, newAccount } from '../accounts.ts';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'admins',
  create: async ({ owner }) => (await invite(owner, newAccount('guest').email)).id,
};
