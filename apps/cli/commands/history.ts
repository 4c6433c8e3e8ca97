import { type Command, Option } from 'commander';
import { dataOf } from '#api-client';
import { Area, describeChange } from '#contracts/homes';
import { BOT, openBot } from '../find-bot.ts';
import { confirmed, wholeNumber } from '../input.ts';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, print, printList, printResult } from '../output.ts';

export function register(program: Command): void {
  const history = program
    .command('history')
    .description("See and undo changes to a bot's memory, skills and files");
  history
    .command('list [bot]', { isDefault: true })
    .description('List the changes, latest first')
    .addOption(new Option('--area <area>', 'only these').choices(Area.options))
    .option('--limit <number>', 'at most this many', wholeNumber, 50)
    .option('--json', 'print JSON')
    .action(list);
  history
    .command('show <bot> <id>')
    .description('Print one as a diff')
    .option('--json', 'print JSON')
    .action(show);
  history
    .command('undo <bot> <id>')
    .description('Take one back')
    .option('--force', 'also overwrite files that changed again later')
    .action(undo);
  history
    .command('restore <bot> <id>')
    .description('Stop the bot, and put all of it back as it was just before a change')
    .option('-y, --yes', 'do not ask')
    .action(restore);
}

async function list(
  bot: string | undefined,
  options: JsonOption & { area?: Area; limit: number },
): Promise<void> {
  const { api, params } = await openBot(bot);
  const changes = await readPages(
    (page) => api.GET(`${BOT}/changes`, { params: { ...params, query: { ...page, area: options.area } } }),
    options.limit,
  );
  printList(
    options,
    changes,
    {
      id: ({ id }) => id,
      when: ({ createdAt }) => formatTime(createdAt),
      change: (change) => describeChange(change) + (change.undone ? ' (undone)' : ''),
      during: ({ runs }) => runs.at(-1)?.text.slice(0, 40) ?? '',
    },
    'Nothing has changed yet.',
  );
}

async function show(bot: string, changeId: string, options: JsonOption): Promise<void> {
  const { api, params } = await openBot(bot);
  const { items } = await dataOf(
    api.GET(`${BOT}/changes/{changeId}/diff`, { params: { path: { ...params.path, changeId } } }),
  );
  const text = items.map(
    ({ path, change, patch }) => `${path} (${change})\n${patch ?? 'Too large to show, or not text.'}`,
  );
  printResult(options, items, text.join('\n\n'));
}

async function undo(bot: string, changeId: string, { force }: { force?: boolean }): Promise<void> {
  const { api, params } = await openBot(bot);
  await api.POST(`${BOT}/changes/{changeId}/undo`, {
    params: { path: { ...params.path, changeId } },
    body: { force },
  });
  print('Undone.');
}

async function restore(bot: string, changeId: string, options: { yes?: boolean }): Promise<void> {
  const { api, params, name } = await openBot(bot);
  if (
    !(await confirmed(
      `Stop ${name}, and put its memory, skills and files back to just before that change?`,
      options,
    ))
  )
    return;
  await api.POST(`${BOT}/changes/{changeId}/restore`, { params: { path: { ...params.path, changeId } } });
  print('Restored. The restore is now in the history, where you can undo it.');
}
