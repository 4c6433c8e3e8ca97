import { z } from 'zod';

/** What an API token can be allowed to do. A browser session can do all that its user can. */
export const SCOPES = {
  'account:read': 'See your profile and workspaces',
  'account:write': 'Change your profile, password and tokens',
  'workspace:read': 'See members, models and settings',
  'workspace:write': 'Manage members, budgets and settings',
  'bots:read': 'See bots',
  'bots:write': 'Create, change and delete bots',
  'conversations:read': 'Read conversations',
  'conversations:write': 'Talk to bots',
  'connections:read': 'See connections and their tools',
  'connections:write': 'Add, change and remove connections',
  'approvals:read': 'See what waits for approval',
  'approvals:decide': 'Allow or deny what waits for approval',
  'schedules:read': 'See schedules and triggers',
  'schedules:write': 'Create, change and run schedules and triggers',
  'channels:read': "See bots' chat platforms and paired people",
  'channels:write': 'Set up chat platforms and approve groups',
  'channels:pair': 'Pair chats, which can then talk to your bots and answer their approvals',
  'files:read': "Read bots' files, memory and skills",
  'files:write': "Change bots' files, memory and skills",
  'ssh:write': 'Give SSH keys a shell on your bots',
  'usage:read': 'See spending',
  'activity:read': "See what your bots did, with their tools' arguments",
  admin: 'Run the installation, if you are an operator',
} as const;

export type Scope = keyof typeof SCOPES;
export const Scope = z.enum(Object.keys(SCOPES) as [Scope, ...Scope[]]).meta({ id: 'Scope' });
