import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { dataOf } from '#api-client';
import { ActivityKind } from '#contracts/activity';
import { invalid } from '#errors';
import { findBot } from '../find-bot.ts';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, printList } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

const ACTIVITY = '/api/workspaces/{workspaceId}/activity';
const SHOWN = 100;

type Options = JsonOption & { bot?: string; kind?: ActivityKind; since?: string; csv?: boolean };

export function register(program: Command): void {
  program
    .command('activity [words...]')
    .description(`Search what your bots did. It shows the latest ${SHOWN} entries; --csv exports them all`)
    .option('--bot <name>', 'of one bot')
    .addOption(new Option('--kind <kind>', 'of one kind').choices(ActivityKind.options))
    .option('--since <time>', 'from this local date or time, such as 2027-01-31 or 2027-01-31T09:00')
    .option('--csv', 'print CSV')
    .option('--json', 'print JSON')
    .action(search);
}

async function search(words: string[], options: Options): Promise<void> {
  const session = await loadSession();
  const bot = options.bot && (await findBot(session, options.bot)).id;
  const filter = {
    search: words.join(' '),
    kind: options.kind,
    bot,
    since: options.since && readTime(options.since),
  };
  if (options.csv) {
    const params = { ...inWorkspace(session), query: filter };
    const csv = await dataOf(session.api.GET(`${ACTIVITY}/export`, { params, parseAs: 'stream' }));
    return csv ? pipeline(csv, process.stdout) : undefined;
  }
  printList(
    options,
    await readPages(
      (page) =>
        session.api.GET(ACTIVITY, { params: { ...inWorkspace(session), query: { ...filter, ...page } } }),
      SHOWN,
    ),
    {
      time: ({ createdAt }) => formatTime(createdAt),
      who: ({ actor, botName }) => actor || (botName ?? ''),
      what: ({ name, count }) => (count > 1 ? `${name} (${count} times)` : name),
      outcome: ({ outcome }) => outcome,
      detail: ({ detail }) => detail.slice(0, 80),
    },
    'Nothing matches.',
  );
}

function readTime(typed: string): string {
  // A bare date would be read as UTC.
  const time = new Date(typed.length === 10 ? `${typed}T00:00` : typed);
  if (/^\d{4}-\d\d-\d\d/.test(typed) && !Number.isNaN(time.getTime())) return time.toISOString();
  throw invalid('invalid_time', `"${typed}" is not a date.`, 'Write it like 2027-01-31 or 2027-01-31T09:00.');
}
