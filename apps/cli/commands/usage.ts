import { type Command, Option } from 'commander';
import { dataOf } from '#api-client';
import {
  type Cap,
  type CapState,
  formatCost,
  formatDollars,
  formatTokens,
  type SpenderQuery,
  type UsageRange,
} from '#contracts/usage';
import { findBot } from '../find-bot.ts';
import { amount } from '../input.ts';
import { saveDownload } from '../local-files.ts';
import { type JsonOption, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';
import { findSchedule } from './schedules/find-schedule.ts';

const USAGE = '/api/workspaces/{workspaceId}/usage';

type CapOptions = JsonOption &
  Partial<Cap> & {
    bot?: string;
    conversation?: string;
    schedule?: string;
    allowance?: string | true;
    reset?: boolean;
  };

export function register(program: Command): void {
  const usage = program.command('usage').description('See what bots cost, and cap it');
  const report = (name: string, description: string): Command =>
    usage
      .command(name, { isDefault: name === 'show' })
      .description(description)
      .option('--from <day>', 'the first day, as YYYY-MM-DD in UTC (default: the last 30 days)')
      .option('--to <day>', 'the last day')
      .option('--bot <bot>', 'only this bot');
  report('show', 'Show the total').option('--json', 'print JSON, with each day').action(show);
  report('top', 'List what spent most')
    .addOption(new Option('--by <level>').choices(['bot', 'conversation', 'schedule']).default('bot'))
    .option('--json', 'print JSON')
    .action(top);
  report('export', 'Print every call as CSV').action(exportCsv);
  usage
    .command('cap')
    .description("Show or change a cap: the workspace's, unless you name another")
    .addOption(new Option('--bot <bot>', "a bot's").conflicts(['conversation', 'allowance']))
    .addOption(new Option('--conversation <id>', "a conversation's").conflicts('allowance'))
    .addOption(
      new Option('--schedule <name>', "a schedule's or a trigger's").conflicts([
        'bot',
        'conversation',
        'allowance',
      ]),
    )
    .option(
      '--allowance [workspace-id]',
      "the operator's cap on the included models; operators name a workspace to change it",
    )
    .option('--dollars <amount>', 'the most to spend', amount)
    .option('--tokens <count>', 'the most tokens to use', amount)
    .addOption(new Option('--period <period>').choices(['day', 'month']))
    .addOption(new Option('--reset', 'go back to the default').conflicts(['dollars', 'tokens', 'period']))
    .option('--json', 'print JSON')
    .action(cap);
}

async function paramsFor(
  session: Session,
  { from, to, bot }: UsageRange,
): Promise<{ path: { workspaceId: string }; query: UsageRange }> {
  return { ...inWorkspace(session), query: { from, to, bot: bot && (await findBot(session, bot)).id } };
}

async function show(options: JsonOption & UsageRange): Promise<void> {
  const session = await loadSession();
  const summary = await dataOf(session.api.GET(USAGE, { params: await paramsFor(session, options) }));
  const { total, days } = summary;
  const lines = [
    `Days    ${days[0]?.day} to ${days.at(-1)?.day}`,
    `Cost    ${formatCost(total)}`,
    `Tokens  ${formatTokens(total.tokens)}`,
    `Calls   ${total.calls}`,
  ];
  printResult(options, summary, lines.join('\n'));
}

async function top(options: JsonOption & UsageRange & Pick<SpenderQuery, 'by'>): Promise<void> {
  const session = await loadSession();
  const { path, query } = await paramsFor(session, options);
  const { items } = await dataOf(
    session.api.GET(`${USAGE}/spenders`, { params: { path, query: { ...query, by: options.by } } }),
  );
  printList(
    options,
    items,
    {
      [options.by]: ({ name, id }) => name ?? id,
      owner: ({ ownerName }) => ownerName,
      cost: formatCost,
      tokens: ({ tokens }) => formatTokens(tokens),
    },
    'Nothing was spent on those days.',
  );
}

async function exportCsv(options: UsageRange): Promise<void> {
  const session = await loadSession();
  const { response } = await session.api.GET(`${USAGE}/export`, {
    params: await paramsFor(session, options),
    parseAs: 'stream',
  });
  await saveDownload(response, '-');
}

async function cap(options: CapOptions): Promise<void> {
  const session = await loadSession();
  const { dollars, tokens, period, reset } = options;
  const changing = (dollars ?? tokens ?? period) !== undefined;
  const { route, params } = await capRoute(session, options, changing || reset === true);
  if (reset) await session.api.DELETE(route, { params });
  let state = await dataOf(session.api.GET(route, { params }));
  if (changing) {
    const body = {
      dollars: dollars ?? state.dollars,
      tokens: tokens ?? state.tokens,
      period: period ?? state.period,
    };
    state = await dataOf(session.api.PUT(route, { params, body }));
  }
  printResult(options, state, describe(state));
}

/** Every cap's route takes and gives the same, so one type stands for them all. */
async function capRoute(
  session: Session,
  options: CapOptions,
  changing: boolean,
): Promise<{ route: '/api/workspaces/{workspaceId}/cap'; params: { path: { workspaceId: string } } }> {
  const { bot, conversation, schedule, allowance } = options;
  const at = (route: string, ids: Record<string, string> = {}): Awaited<ReturnType<typeof capRoute>> => ({
    route: route as '/api/workspaces/{workspaceId}/cap',
    params: { path: { ...inWorkspace(session).path, ...ids } },
  });
  if (bot)
    return at('/api/workspaces/{workspaceId}/bots/{botId}/cap', { botId: (await findBot(session, bot)).id });
  if (conversation)
    return at('/api/workspaces/{workspaceId}/conversations/{conversationId}/cap', {
      conversationId: conversation,
    });
  if (schedule)
    return at('/api/workspaces/{workspaceId}/schedules/{scheduleId}/cap', {
      scheduleId: (await findSchedule(session, schedule)).id,
    });
  if (!allowance) return at('/api/workspaces/{workspaceId}/cap');
  if (allowance === true && !changing) return at('/api/workspaces/{workspaceId}/allowance');
  return at(
    '/api/admin/workspaces/{workspaceId}/allowance',
    allowance === true ? {} : { workspaceId: allowance },
  );
}

function describe({ spent, dollars, tokens, period, isDefault }: CapState): string {
  const used = `${formatDollars(spent.dollars)} of ${formatDollars(dollars)} and ${formatTokens(spent.tokens)} of ${formatTokens(tokens)} tokens`;
  return `${used} ${period === 'day' ? 'today' : 'this month'}${isDefault ? ' (the default cap)' : ''}.`;
}
