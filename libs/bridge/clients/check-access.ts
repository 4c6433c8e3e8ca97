import { resolveTarget } from '#channels';
import { type McpAccess, McpScope } from '#contracts/bridge';
import type { Scope } from '#contracts/scopes';
import type { Tx } from '#db';
import { forbidden, invalid, notFound } from '#errors';
import type { Member } from '#http';
import { relationToBot } from '#bots';

/** An API token cannot give a client more than it could do itself. */
const NEEDS: Record<McpScope, Scope[]> = {
  'messages:read': ['conversations:read'],
  'messages:send': ['channels:read', 'channels:write', 'files:read'],
  approvals: ['approvals:read', 'approvals:decide'],
  tasks: ['conversations:write', 'conversations:read'],
  tools: ['bots:write', 'files:write', 'files:read', 'conversations:read', 'schedules:write'],
};
const FOR_COLLEAGUES: McpScope[] = ['messages:read', 'tasks'];

/** The access as it is stored: in one order, and with nothing that its scopes do not use. */
export async function checkAccess(
  tx: Tx,
  member: Member,
  botId: string,
  wanted: McpAccess,
): Promise<McpAccess> {
  const scopes = McpScope.options.filter((scope) => wanted.scopes.includes(scope));
  const lacking = scopes.flatMap((scope) => NEEDS[scope]).find((scope) => !member.scopes.includes(scope));
  if (lacking)
    throw forbidden('scope_missing', `This token lacks the scope ${lacking}.`, 'Make a token that has it.');

  const owns = (await relationToBot(tx, member.userId, botId)) === 'owner';
  if (!owns && (wanted.conversations === 'all' || scopes.some((scope) => !FOR_COLLEAGUES.includes(scope)))) {
    throw forbidden(
      'owner_only',
      'With a shared bot, a client can only read your own conversations and give it tasks.',
      'Ask for less, or ask its owner.',
    );
  }
  const starterId = owns ? undefined : member.userId;
  return {
    scopes,
    conversations: scopes.includes('messages:read')
      ? await checkConversations(tx, { botId, starterId }, wanted)
      : [],
    channels: scopes.includes('messages:send') ? await checkChannels(tx, botId, wanted) : [],
  };
}

async function checkConversations(
  tx: Tx,
  visible: { botId: string; starterId: string | undefined },
  { conversations }: McpAccess,
): Promise<McpAccess['conversations']> {
  if (!Array.isArray(conversations)) return conversations;
  const ids = [...new Set(conversations.map((id) => id.toLowerCase()))].sort();
  if (ids.length === 0)
    throw invalid('no_conversations', 'Reading needs a conversation.', 'Choose at least one.');
  if ((await tx.conversation.count({ where: { ...visible, id: { in: ids } } })) < ids.length)
    throw notFound('conversation');
  return ids;
}

async function checkChannels(tx: Tx, botId: string, { channels }: McpAccess): Promise<McpAccess['channels']> {
  if (!Array.isArray(channels)) return channels;
  if (channels.length === 0) throw invalid('no_channels', 'Sending needs a channel.', 'Choose at least one.');
  const targets = new Set<string>();
  for (const typed of channels) targets.add((await resolveTarget(tx, botId, typed)).target);
  return [...targets].sort();
}
