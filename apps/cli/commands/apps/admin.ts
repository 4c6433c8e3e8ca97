import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { invalid } from '#errors';
import { readSecret } from '../../input.ts';
import { formatTime, type JsonOption, print, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { registerEntries } from './own-entries.ts';

const ADMIN = '/api/admin/catalog';

export function registerAppsAdmin(admin: Command): void {
  const apps = admin.command('apps').description('OAuth clients, the allow-list and the directory');
  apps.command('show').description('Show all three').option('--json', 'print JSON').action(show);
  apps
    .command('set-client <vendor> <client-id>')
    .description('Enter your OAuth client for `google`, or for an entry')
    .option('--secret-stdin', 'read its secret from standard input')
    .action(setClient);
  apps.command('remove-client <vendor>').description('Remove a client').action(removeClient);
  apps
    .command('allow [entries...]')
    .description('Confine customers to these entries and hosts (host:NAME), in place of the earlier list')
    .option('--all', 'confine nobody')
    .action(allow);
  apps.command('sync').description('Update the directory now').action(sync);
  apps
    .command('skipped')
    .description("Name the registry's servers that were left out, and why")
    .option('--json', 'print JSON')
    .action(skipped);
  registerEntries(apps, 'operator');
}

async function show(options: JsonOption): Promise<void> {
  const { items: _, ...overview } = await dataOf((await loadAccount()).api.GET(ADMIN));
  const { redirectUri, vendors, allowed, directory } = overview;
  const lines = [
    `Redirect address: ${redirectUri}`,
    `Clients: ${vendors.flatMap(({ vendor, clientId }) => (clientId ? vendor : [])).join(', ') || 'none'}`,
    `Allowed: ${allowed ? allowed.join(', ') || 'nothing' : 'anything'}`,
    `Directory: ${directory.state}, ${directory.count} servers, updated ${formatTime(directory.syncedAt)}`,
    directory.problem?.message,
  ];
  printResult(options, overview, lines.filter(Boolean).join('\n'));
}

async function setClient(
  vendor: string,
  clientId: string,
  options: { secretStdin?: boolean },
): Promise<void> {
  const clientSecret = options.secretStdin ? await readSecret('Client secret') : undefined;
  await (await loadAccount()).api.PUT(`${ADMIN}/client`, { body: { vendor, clientId, clientSecret } });
  print(`Saved the client for ${vendor}.`);
}

async function removeClient(id: string): Promise<void> {
  await (await loadAccount()).api.DELETE(`${ADMIN}/client`, { params: { query: { id } } });
  print(`There is no client for ${id} now.`);
}

async function allow(entries: string[], { all = false }: { all?: boolean }): Promise<void> {
  if (all === entries.length > 0)
    throw invalid(
      'invalid_flags',
      'Give either entries or --all.',
      'For example: roost admin apps allow gmail notion',
    );
  const entryIds = all ? null : entries.flatMap((entry) => entry.split(',')).filter(Boolean);
  await (await loadAccount()).api.PUT(`${ADMIN}/allow-list`, { body: { entryIds } });
  print(`Customers may now connect ${entryIds ? `only ${entryIds.join(', ')}` : 'anything'}.`);
}

async function sync(): Promise<void> {
  await (await loadAccount()).api.POST(`${ADMIN}/directory/sync`);
  print('A worker is updating the directory. See `roost admin apps show`.');
}

async function skipped(options: JsonOption): Promise<void> {
  const { items } = await dataOf((await loadAccount()).api.GET(`${ADMIN}/directory/skipped`));
  const groups = items.map(({ reason, count, names }) => [`${reason} (${count}):`, ...names].join('\n  '));
  printResult(options, items, groups.join('\n') || 'Nothing was left out.');
}
