import { dataOf } from '#api-client';
import type { McpClient } from '#contracts/bridge';
import { findBot } from '../../../find-bot.ts';
import { pickOne } from '../../../lookup.ts';
import { formatTime, type JsonOption, note, print, printList, printResult } from '../../../output.ts';
import { inWorkspace, loadSession, type Session } from '../../../session.ts';
import { accessOf, type GrantOptions } from './grants.ts';

export interface BotOptions extends JsonOption {
  bot?: string;
}

export interface CreateOptions extends BotOptions, GrantOptions {
  days?: number;
}

async function clientsOf(session: Session, bot: string | undefined): Promise<McpClient[]> {
  const params = inWorkspace(session, { botId: (await findBot(session, bot)).id });
  return (await dataOf(session.api.GET('/api/workspaces/{workspaceId}/bots/{botId}/mcp/clients', { params })))
    .items;
}

export async function list(options: BotOptions): Promise<void> {
  printList(
    options,
    await clientsOf(await loadSession(), options.bot),
    {
      name: ({ name }) => name,
      kind: ({ kind }) => kind,
      scopes: ({ access }) => access.scopes.join(','),
      'last used': ({ lastUsedAt }) => formatTime(lastUsedAt),
      id: ({ id }) => id,
    },
    'No client uses this bot.',
  );
}

export async function create(name: string, options: CreateOptions): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, { botId: (await findBot(session, options.bot)).id });
  const body = { name, access: accessOf(options), days: options.days };
  const issued = await dataOf(
    session.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/tokens', { params, body }),
  );
  printResult(options, issued, issued.token);
  if (!options.json)
    note(`Send it as a bearer token to ${issued.url}\nKeep it now: it will not be shown again.`);
}

export async function revoke(typed: string, options: BotOptions): Promise<void> {
  const session = await loadSession();
  const client = pickOne(await clientsOf(session, options.bot), typed, {
    noun: 'client',
    command: 'roost mcp clients list',
    nameOf: ({ name }) => name,
  });
  const params = inWorkspace(session, { mcpClientId: client.id });
  await session.api.DELETE('/api/workspaces/{workspaceId}/mcp-clients/{mcpClientId}', { params });
  print(`Revoked "${client.name}".`);
}
