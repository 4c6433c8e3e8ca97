import { type Command, InvalidArgumentError } from 'commander';
import { type Api, dataOf } from '#api-client';
import type { AdminWorkspace } from '#contracts/admin';
import { QUOTA_LABELS, type QuotaChange, QuotaName } from '#contracts/quotas';
import { formatDollars, formatTokens } from '#contracts/usage';
import { invalid } from '#errors';
import { collect } from '../../input.ts';
import { pickOne, readPages } from '../../lookup.ts';
import { type JsonOption, printList, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { subcommand } from './subcommand.ts';

const ONE = '/api/admin/workspaces/{workspaceId}';

export function registerWorkspaces(admin: Command): void {
  subcommand(admin, 'workspaces [search]', "List workspaces, with this month's usage").action(list);
  subcommand(admin, 'suspend <workspace>', 'Stop everything in a workspace, and lock its members out').action(
    suspend(true),
  );
  subcommand(admin, 'resume <workspace>', 'End a suspension').action(suspend(false));
  const quotas = subcommand(admin, 'quotas <workspace>', "Show or change a workspace's quotas").action(
    changeQuotas,
  );
  for (const name of QuotaName.options) {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    quotas.option(`--${flag} <number>`, `${QUOTA_LABELS[name]}, or "default"`, quotaValue);
  }
  subcommand(
    admin,
    'private-hosts <workspace>',
    "Show or change the private hosts that a workspace's connections may use",
  )
    .option('--add <host:port>', 'allow one', collect)
    .option('--remove <host:port>', 'stop allowing one', collect)
    .action(changeHosts);
}

function quotaValue(value: string): number | 'default' {
  if (value === 'default') return value;
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Use a whole number from 1, or "default".');
}

function find(api: Api, search: string | undefined): Promise<AdminWorkspace[]> {
  return readPages((page) => api.GET('/api/admin/workspaces', { params: { query: { ...page, search } } }));
}

export async function openWorkspace(
  typed: string,
): Promise<{ api: Api; params: { path: { workspaceId: string } } }> {
  const { api } = await loadAccount();
  const { id } = pickOne(await find(api, typed), typed, {
    noun: 'workspace',
    command: 'roost admin workspaces',
    nameOf: ({ name }) => name,
  });
  return { api, params: { path: { workspaceId: id } } };
}

async function list(search: string | undefined, options: JsonOption): Promise<void> {
  printList(
    options,
    await find((await loadAccount()).api, search),
    {
      name: ({ name, suspended }) => (suspended ? `${name} (suspended)` : name),
      members: ({ members }) => String(members),
      bots: ({ bots }) => String(bots),
      tokens: ({ month }) => formatTokens(month.tokens),
      cost: ({ month }) => formatDollars(month.dollars),
      included: ({ month }) => formatDollars(month.includedDollars),
      id: ({ id }) => id,
    },
    'No workspace matches.',
  );
}

function suspend(suspended: boolean): (typed: string, options: JsonOption) => Promise<void> {
  return async (typed, options) => {
    const { api, params } = await openWorkspace(typed);
    const workspace = await dataOf(api.PATCH(ONE, { params, body: { suspended } }));
    printResult(
      options,
      workspace,
      `"${workspace.name}" is ${suspended ? 'suspended' : 'in service again'}.`,
    );
  };
}

async function changeQuotas(
  typed: string,
  options: JsonOption & Partial<Record<QuotaName, number | 'default'>>,
): Promise<void> {
  const { api, params } = await openWorkspace(typed);
  const body: QuotaChange = {};
  for (const name of QuotaName.options) {
    const value = options[name];
    if (value) body[name] = value === 'default' ? null : value;
  }
  const { items } = await dataOf(
    Object.keys(body).length > 0
      ? api.PATCH(`${ONE}/quotas`, { params, body })
      : api.GET(`${ONE}/quotas`, { params }),
  );
  printList(
    options,
    items,
    {
      quota: ({ name }) => QUOTA_LABELS[name],
      used: ({ used }) => String(used),
      limit: ({ limit, isDefault }) => (isDefault ? `${limit} (default)` : String(limit)),
    },
    'There are no quotas.',
  );
}

async function changeHosts(
  typed: string,
  { add = [], remove = [], ...options }: JsonOption & { add?: string[]; remove?: string[] },
): Promise<void> {
  const { api, params } = await openWorkspace(typed);
  const read = (): Promise<{ hosts: string[] }> => dataOf(api.GET(`${ONE}/private-hosts`, { params }));
  let list = await read();
  if (add.length + remove.length > 0) {
    const unknown = remove.find((host) => !list.hosts.includes(host));
    if (unknown)
      throw invalid('unknown_host', `${unknown} is not on the list.`, 'Write it as the list does.');
    const hosts = [...new Set([...list.hosts, ...add])].filter((host) => !remove.includes(host));
    await api.PUT(`${ONE}/private-hosts`, { params, body: { hosts } });
    list = await read();
  }
  printResult(options, list, list.hosts.join('\n') || 'It may use no private host.');
}
