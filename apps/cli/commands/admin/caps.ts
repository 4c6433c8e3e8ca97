import type { Command } from 'commander';
import { type Api, dataOf } from '#api-client';
import { formatDollars, formatTokens } from '#contracts/usage';
import { amount } from '../../input.ts';
import { type JsonOption, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { subcommand } from './subcommand.ts';
import { openWorkspace } from './workspaces.ts';

interface CapOptions extends JsonOption {
  dollars?: number;
  tokens?: number;
  default?: boolean;
}

const ALLOWANCE = '/api/admin/workspaces/{workspaceId}/allowance';

export function registerCaps(admin: Command): void {
  const capCommand = (usage: string, whose: string): Command =>
    subcommand(admin, usage, `Show or change what ${whose} may take of the included models`)
      .option('--dollars <amount>', 'US dollars in each period', amount)
      .option('--tokens <amount>', 'tokens in each period', amount)
      .option('--default', 'go back to the default');
  capCommand('allowance <workspace>', 'a workspace').action(async (typed: string, options: CapOptions) =>
    changeCap(ALLOWANCE, await openWorkspace(typed), options),
  );
  capCommand('cap', 'all workspaces together').action(async (options: CapOptions) =>
    changeCap('/api/admin/cap', await loadAccount(), options),
  );
}

async function changeCap(
  address: typeof ALLOWANCE | '/api/admin/cap',
  { api, params }: { api: Api; params?: { path: { workspaceId: string } } },
  options: CapOptions,
): Promise<void> {
  // Both routes take and give the same, so one type stands for them.
  const [route, target] = [address as typeof ALLOWANCE, { params: params as NonNullable<typeof params> }];
  if (options.default) await api.DELETE(route, target);
  let cap = await dataOf(api.GET(route, target));
  if (options.dollars !== undefined || options.tokens !== undefined) {
    const { dollars = cap.dollars, tokens = cap.tokens } = options;
    cap = await dataOf(api.PUT(route, { ...target, body: { period: cap.period, dollars, tokens } }));
  }
  printResult(
    options,
    cap,
    `${formatDollars(cap.spent.dollars)} of ${formatDollars(cap.dollars)}, and ${formatTokens(cap.spent.tokens)} of ${formatTokens(cap.tokens)} tokens, ${cap.period === 'day' ? 'today' : 'this month'}.`,
  );
}
