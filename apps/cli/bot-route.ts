import type { Command } from 'commander';
import type { Api } from '#api-client';
import { findBot } from './find-bot.ts';
import type { JsonOption } from './output.ts';
import { loadSession } from './session.ts';

export const BOT_ROUTE = '/api/workspaces/{workspaceId}/bots/{botId}';

export interface BotOptions extends JsonOption {
  bot?: string;
}

/** A subcommand that works on one bot. */
export function botCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--bot <bot>', 'the bot, if you have several');
}

export async function atBot(
  options: BotOptions,
): Promise<{ api: Api; path: { workspaceId: string; botId: string } }> {
  const session = await loadSession();
  const { id: botId } = await findBot(session, options.bot);
  return { api: session.api, path: { workspaceId: session.workspaceId, botId } };
}
