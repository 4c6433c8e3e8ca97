import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { Scope, SCOPES } from '#contracts/scopes';
import { invalid } from '#errors';
import { collect, wholeNumber } from '../input.ts';
import { pickOne } from '../lookup.ts';
import { formatTime, type JsonOption, note, print, printList, printResult } from '../output.ts';
import { loadAccount, loadSession } from '../session.ts';

interface CreateOptions extends JsonOption {
  scope?: string[];
  days?: number;
  thisWorkspace?: boolean;
}

export function register(program: Command): void {
  const tokens = program.command('tokens').description('Manage your API tokens');
  const scopes = Object.entries(SCOPES).map(([scope, meaning]) => `  ${scope.padEnd(22)}${meaning}`);
  tokens.command('list').description('List them').option('--json', 'print JSON').action(list);
  tokens
    .command('create <name>')
    .description('Make one, and print it once')
    .option('--scope <scopes>', 'what it may do, separated by commas (default: all that you may)', collect)
    .option('--days <number>', 'how long it lasts (default: until revoked)', wholeNumber)
    .option('--this-workspace', 'confine it to the workspace in use')
    .option('--json', 'print JSON')
    .addHelpText('after', `\nScopes:\n${scopes.join('\n')}`)
    .action(create);
  tokens.command('revoke <name>').description('Revoke one, by name or id').action(revoke);
}

async function list(options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  printList(
    options,
    (await dataOf(api.GET('/api/me/tokens'))).items,
    {
      name: ({ name }) => name,
      scopes: ({ scopes }) => (scopes.length === Scope.options.length ? 'all' : scopes.join(',')),
      'last used': ({ lastUsedAt }) => formatTime(lastUsedAt),
      expires: ({ expiresAt }) => formatTime(expiresAt),
      id: ({ id }) => id,
    },
    'You have no tokens.',
  );
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const body = {
    name,
    scopes: options.scope?.flatMap((given) => given.match(/[^\s,]+/g) ?? []).map(parseScope),
    workspaceId: options.thisWorkspace ? (await loadSession()).workspaceId : undefined,
    expiresAt: options.days ? new Date(Date.now() + options.days * 24 * 3600_000).toISOString() : undefined,
  };
  const issued = await dataOf((await loadAccount()).api.POST('/api/me/tokens', { body }));
  printResult(options, issued, issued.token);
  if (!options.json) note('Keep it now: it will not be shown again.');
}

async function revoke(typed: string): Promise<void> {
  const { api } = await loadAccount();
  const { items } = await dataOf(api.GET('/api/me/tokens'));
  const token = pickOne(items, typed, {
    noun: 'token',
    command: 'roost tokens list',
    nameOf: ({ name }) => name,
  });
  await api.DELETE('/api/me/tokens/{tokenId}', { params: { path: { tokenId: token.id } } });
  print(`Revoked "${token.name}".`);
}

function parseScope(typed: string): Scope {
  const { data } = Scope.safeParse(typed);
  if (!data)
    throw invalid(
      'unknown_scope',
      `There is no scope "${typed}".`,
      `Choose from ${Scope.options.join(', ')}.`,
    );
  return data;
}
