import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { readInputText } from '../../input.ts';
import { type JsonOption, print, printResult } from '../../output.ts';
import { inWorkspace, loadSession } from '../../session.ts';
import { CATALOG } from './listings.ts';

type Owner = 'workspace' | 'operator';
const ROUTES = { workspace: `${CATALOG}/entry`, operator: '/api/admin/catalog/entry' } as const;

export function registerEntries(parent: Command, owner: Owner): void {
  const audience = owner === 'workspace' ? 'the workspace' : 'everyone';
  parent
    .command('add-entry <manifest>')
    .description(`Add a catalog entry for ${audience}, from a file`)
    .option('--json', 'print JSON')
    .action((path: string, options: JsonOption) => add(owner, path, options));
  parent
    .command('remove-entry <id>')
    .description('Remove such an entry')
    .action((id: string) => remove(owner, id));
}

async function add(owner: Owner, path: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const body = { manifest: await readInputText(path) };
  const listing = await dataOf(session.api.POST(ROUTES[owner], { params: inWorkspace(session), body }));
  printResult(options, listing, `Added ${listing.id}.`);
}

async function remove(owner: Owner, typed: string): Promise<void> {
  const session = await loadSession();
  const id = typed.includes(':') ? typed : `${owner}:${typed}`;
  await session.api.DELETE(ROUTES[owner], { params: { ...inWorkspace(session), query: { id } } });
  print(`Removed ${id}.`);
}
