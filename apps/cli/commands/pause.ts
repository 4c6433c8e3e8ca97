import type { Command } from 'commander';
import { findBot } from '../find-bot.ts';
import { type JsonOption, printResult } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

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
  const session = await loadSession();
  const { id, name } = await findBot(session, typed);
  const params = inWorkspace(session, { botId: id });
  await session.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/pause', { params, body: { paused } });
  printResult(options, { id, name, paused }, paused ? `${name} is paused.` : `${name} can work again.`);
}
