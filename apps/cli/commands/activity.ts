import { type Command, Option } from 'commander';
import { z } from 'zod';
import { ActivityKind } from '#contracts/activity';
import { invalid } from '#errors';
import { findBot } from '../find-bot.ts';
import { wholeNumber } from '../input.ts';
import { saveDownload } from '../local-files.ts';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, printList } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

const ACTIVITY = '/api/workspaces/{workspaceId}/activity';

type Options = JsonOption & {
  bot?: string;
  kind?: ActivityKind;
  since?: string;
  csv?: boolean;
  limit: number;
};

export function register(program: Command): void {
  program
    .command('activity [words...]')
    .description('Search what your bots did, latest first')
    .option('--bot <name>', 'of one bot')
    .addOption(new Option('--kind <kind>', 'of one kind').choices(ActivityKind.options))
    .option('--since <time>', 'from this local date or time, such as 2027-01-31 or 2027-01-31T09:00')
    .option('--limit <number>', 'at most this many', wholeNumber, 100)
    .option('--csv', 'print them all, as CSV')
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
    const { response } = await session.api.GET(`${ACTIVITY}/export`, { params, parseAs: 'stream' });
    return saveDownload(response, '-');
  }
  printList(
    options,
    await readPages(
      (page) =>
        session.api.GET(ACTIVITY, { params: { ...inWorkspace(session), query: { ...filter, ...page } } }),
      options.limit,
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
  if (z.iso.date().safeParse(typed.slice(0, 10)).success && !Number.isNaN(time.getTime()))
    return time.toISOString();
  throw invalid('invalid_time', `"${typed}" is not a date.`, 'Write it like 2027-01-31 or 2027-01-31T09:00.');
}
