import { z } from 'zod';

export const MAX_HOSTS = 1000;

export const NetworkMode = z.enum(['guarded', 'listed', 'open', 'none']).meta({ id: 'NetworkMode' });
export type NetworkMode = z.infer<typeof NetworkMode>;

export const NETWORK_MODES: Record<NetworkMode, { label: string; does: string; leaves: string }> = {
  guarded: {
    label: 'Guarded',
    does: 'Open until the bot gets a connection with a credential, or a variable. From then on, a new host needs your approval.',
    leaves: 'It can still send what it knows to an allowed host, a package index or the search provider.',
  },
  listed: {
    label: 'Listed hosts only',
    does: 'Only the hosts on the list. It does not ask, search or install packages from elsewhere.',
    leaves: 'It can still send what it knows to a listed host, and to other sites that share its servers.',
  },
  open: {
    label: 'Open',
    does: 'Any public host, without asking.',
    leaves: 'A mail or a page that tricks the bot can have it send anything that it can read, anywhere.',
  },
  none: {
    label: 'None',
    does: 'No internet from its shell, its browser or its web tools.',
    leaves: 'Its model and its connections still get what it sends them.',
  },
};

export const NetworkRules = z
  .object({
    mode: NetworkMode,
    hosts: z.array(z.string()).describe('`*.example.com` covers the names below it.'),
    hadCredential: z.boolean().describe('From then on, `guarded` asks about new hosts.'),
  })
  .meta({ id: 'NetworkRules' });
export type NetworkRules = z.infer<typeof NetworkRules>;

const Hosts = z.array(z.string().trim().min(1).max(2000)).max(MAX_HOSTS).optional();
export const NetworkChange = z.strictObject({ mode: NetworkMode.optional(), add: Hosts, remove: Hosts });
export type NetworkChange = z.infer<typeof NetworkChange>;
