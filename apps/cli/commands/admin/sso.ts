import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { readStandardInput } from '../../input.ts';
import { pickOne } from '../../lookup.ts';
import { type JsonOption, note, printList, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { subcommand } from './subcommand.ts';
import { openWorkspace } from './workspaces.ts';

interface AddOptions extends JsonOption {
  issuer: string;
  clientId: string;
  join: string;
  trustAddresses?: boolean;
}

export function registerSso(admin: Command): void {
  const sso = admin.command('sso').description('Let companies sign in through OpenID Connect');
  subcommand(sso, 'list', 'List the domains and their providers').action(list);
  subcommand(sso, 'add <domain>', "Add a domain's provider, or replace it")
    .requiredOption('--issuer <url>', "the provider's issuer")
    .requiredOption('--client-id <id>', "Roost's client there")
    .requiredOption('--secret-stdin', "read the client's secret from standard input")
    .requiredOption('--join <workspace>', 'the workspace that its people join')
    .option('--trust-addresses', 'accept addresses that are not marked as verified')
    .action(add);
  subcommand(sso, 'remove <domain>', "Remove a domain's provider").action(remove);
}

async function list(options: JsonOption): Promise<void> {
  const { items, callbackUrl } = await dataOf((await loadAccount()).api.GET('/api/admin/sso'));
  printList(
    options,
    items,
    {
      domain: ({ domain }) => domain,
      issuer: ({ issuer }) => issuer,
      joins: ({ workspaceId }) => workspaceId,
    },
    'No domain has single sign-on.',
  );
  if (!options.json) note(`The redirect address to register is ${callbackUrl}`);
}

async function add(domain: string, options: AddOptions): Promise<void> {
  const { issuer, clientId, trustAddresses } = options;
  const { api, params } = await openWorkspace(options.join);
  const body = {
    ...params.path,
    domain,
    issuer,
    clientId,
    trustAddresses,
    clientSecret: await readStandardInput(),
  };
  const provider = await dataOf(api.POST('/api/admin/sso', { body }));
  printResult(options, provider, `People at ${provider.domain} can sign in through ${provider.issuer}.`);
}

async function remove(typed: string, options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  const { items } = await dataOf(api.GET('/api/admin/sso'));
  const provider = pickOne(items, typed, {
    noun: 'domain',
    command: 'roost admin sso list',
    nameOf: ({ domain }) => domain,
  });
  await api.DELETE('/api/admin/sso/{providerId}', { params: { path: { providerId: provider.id } } });
  printResult(options, provider, `${provider.domain} no longer has single sign-on.`);
}
