import type { Command } from 'commander';
import { BOT, openBot } from '../find-bot.ts';
import { type JsonOption, printResult } from '../output.ts';

export function register(program: Command): void {
  const command = (name: string, description: string, paused: boolean): Command =>
    program
      .command(`${name} [bot]`)
      .description(description)
      .option('--json', 'print JSON')
      .action((bot: string | undefined, options: JsonOption) => setPaused(bot, paused, options));
  command('pause', "Stop a bot's runs and calls at once, until it is resumed", true);
  command('resume', 'Let a paused bot work again', false);
}

async function setPaused(typed: string | undefined, paused: boolean, options: JsonOption): Promise<void> {
  const { api, name, params } = await openBot(typed);
  await api.PUT(`${BOT}/pause`, { params, body: { paused } });
  const id = params.path.botId;
  printResult(options, { id, name, paused }, paused ? `${name} is paused.` : `${name} can work again.`);
}
