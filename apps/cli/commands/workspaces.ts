import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { QUOTA_LABELS } from '#contracts/quotas';
import { invalid } from '#errors';
import { confirmed } from '../input.ts';
import { type JsonOption, print, printList, printResult } from '../output.ts';
import { inWorkspace, loadAccount, loadSession, pickWorkspace, saveLogin } from '../session.ts';

export function register(program: Command): void {
  const workspaces = program.command('workspaces').description('Choose and manage your workspaces');
  workspaces.command('list').description('List them').option('--json', 'print JSON').action(list);
  workspaces.command('use <name>').description('Work in this one from now on').action(use);
  workspaces.command('create <name>').description('Make one').option('--json', 'print JSON').action(create);
  workspaces.command('rename <new-name>').description('Rename the one in use').action(rename);
  workspaces
    .command('quotas')
    .description('Show the quotas of the one in use')
    .option('--json', 'print JSON')
    .action(quotas);
  workspaces
    .command('leave <name>')
    .description('Leave one, deleting your bots and connections in it')
    .option('-y, --yes', 'do not ask')
    .action(leave);
  workspaces
    .command('delete <name>')
    .description("Delete one for good, with every member's bots and connections")
    .option('-y, --yes', 'do not ask')
    .action(remove);
}

async function list(options: JsonOption): Promise<void> {
  const { api, workspaceId } = await loadAccount();
  const { workspaces } = await dataOf(api.GET('/api/me'));
  printList(
    options,
    workspaces.map((workspace) => ({ ...workspace, current: workspace.id === workspaceId })),
    {
      '': ({ current }) => (current ? '*' : ''),
      name: ({ name }) => name,
      role: ({ role }) => role,
      id: ({ id }) => id,
    },
    'You are in no workspace. Make one with `roost workspaces create NAME`.',
  );
}

async function use(typed: string): Promise<void> {
  if (process.env.ROOST_TOKEN) {
    throw invalid(
      'no_stored_login',
      'With ROOST_TOKEN, the CLI stores nothing.',
      'Set ROOST_WORKSPACE instead.',
    );
  }
  const account = await loadAccount();
  const { id, name } = pickWorkspace((await dataOf(account.api.GET('/api/me'))).workspaces, typed);
  await saveLogin({ ...account, workspaceId: id });
  print(`Now in the workspace "${name}".`);
}

async function create(name: string, options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  const workspace = await dataOf(api.POST('/api/workspaces', { body: { name } }));
  printResult(
    options,
    workspace,
    `Made "${workspace.name}". Work in it with \`roost workspaces use ${workspace.id}\`.`,
  );
}

async function rename(name: string): Promise<void> {
  const session = await loadSession();
  await session.api.PATCH('/api/workspaces/{workspaceId}', { params: inWorkspace(session), body: { name } });
  print(`The workspace is now "${name}".`);
}

async function quotas(options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session);
  printList(
    options,
    (await dataOf(session.api.GET('/api/workspaces/{workspaceId}/quotas', { params }))).items,
    {
      quota: ({ name }) => QUOTA_LABELS[name],
      used: ({ used }) => String(used),
      limit: ({ limit }) => String(limit),
    },
    'There are none.',
  );
}

async function leave(typed: string, options: { yes?: boolean }): Promise<void> {
  const account = await loadAccount();
  const { id, name } = pickWorkspace((await dataOf(account.api.GET('/api/me'))).workspaces, typed);
  if (!(await confirmed(`Leave "${name}", and delete your bots and connections in it?`, options))) return;
  await account.api.POST('/api/workspaces/{workspaceId}/leave', { params: { path: { workspaceId: id } } });
  if (account.workspaceId === id) await saveLogin({ ...account, workspaceId: undefined });
  print(`You have left "${name}".`);
}

async function remove(typed: string, options: { yes?: boolean }): Promise<void> {
  const account = await loadAccount();
  const { id, name } = pickWorkspace((await dataOf(account.api.GET('/api/me'))).workspaces, typed);
  if (!(await confirmed(`Delete "${name}" for good, with every member's bots and connections?`, options)))
    return;
  await account.api.DELETE('/api/workspaces/{workspaceId}', { params: { path: { workspaceId: id } } });
  if (account.workspaceId === id) await saveLogin({ ...account, workspaceId: undefined });
  print(`Deleted "${name}".`);
}
