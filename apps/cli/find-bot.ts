import type { Command } from 'commander';
import { type Api, dataOf } from '#api-client';
import type { Bot } from '#contracts/bots';
import { Id } from '#contracts/common';
import { invalid } from '#errors';
import { pickOne, readPages, sameName } from './lookup.ts';
import type { JsonOption } from './output.ts';
import { inWorkspace, loadSession, type Session } from './session.ts';

export const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';

export interface BotOptions extends JsonOption {
  bot?: string;
}

/** A subcommand that works on one bot. */
export function botCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--bot <bot>', 'the bot, if you have several');
}

export function listBots(session: Session): Promise<Bot[]> {
  return readPages((query) =>
    session.api.GET('/api/workspaces/{workspaceId}/bots', { params: { ...inWorkspace(session), query } }),
  );
}

/** Someone with one bot need not name it. Your own bot wins over a shared one of the same name. */
export async function findBot(session: Session, nameOrId?: string): Promise<Bot> {
  const { data: botId } = Id.safeParse(nameOrId);
  if (botId) {
    const params = inWorkspace(session, { botId });
    return dataOf(session.api.GET(BOT, { params }));
  }
  const bots = await listBots(session);
  if (nameOrId !== undefined) {
    return (
      bots.find(({ mine, name }) => mine && sameName(name, nameOrId)) ??
      pickOne(bots, nameOrId, { noun: 'bot', command: 'roost bots list', nameOf: ({ name }) => name })
    );
  }
  const [only, ...others] = bots;
  if (!only) throw invalid('bot_needed', 'You have no bot.', 'Make one with `roost bots create NAME`.');
  if (others.length > 0)
    throw invalid('bot_needed', 'You have several bots.', 'Name one: see `roost bots list`.');
  return only;
}

/** All that a command needs to call the routes under `BOT`. */
export async function openBot(
  nameOrId?: string,
): Promise<{ api: Api; name: string; params: { path: { workspaceId: string; botId: string } } }> {
  const session = await loadSession();
  const { id: botId, name } = await findBot(session, nameOrId);
  return { api: session.api, name, params: inWorkspace(session, { botId }) };
}
