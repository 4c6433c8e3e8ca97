import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { BOT, openBot } from '../find-bot.ts';
import { readInputText } from '../input.ts';
import { type JsonOption, note, printResult } from '../output.ts';

type Options = JsonOption & { user?: boolean };

export function register(program: Command): void {
  const memory = program.command('memory').description('Read and edit what a bot remembers');
  const command = (usage: string, description: string): Command =>
    memory
      .command(usage)
      .description(description)
      .option('--user', 'what it knows of you, instead of its notes')
      .option('--json', 'print JSON');
  command('show [bot]', 'Print its notes').action(show);
  command('set <bot> <file>', 'Replace its notes with a file, or with standard input for -').action(set);
}

async function show(bot: string | undefined, options: Options): Promise<void> {
  const { api, params } = await openBot(bot);
  const { items } = await dataOf(api.GET(`${BOT}/memory`, { params }));
  const memory = items.find(({ name }) => name === (options.user ? 'user' : 'notes'));
  if (memory?.text || options.json) printResult(options, memory, memory?.text ?? '');
  else note('It remembers nothing yet.');
}

async function set(bot: string, file: string, options: Options): Promise<void> {
  const text = await readInputText(file);
  const { api, params } = await openBot(bot);
  const memory = await dataOf(
    api.PUT(`${BOT}/memory`, { params, body: { name: options.user ? 'user' : 'notes', text } }),
  );
  printResult(options, memory, 'Saved. The bot has it from its next message.');
  if (memory.text.length > memory.limit)
    note(`Past ${memory.limit} characters, the bot must shorten it before it can add to it.`);
}
