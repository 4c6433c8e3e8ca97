import { Injectable } from '@nestjs/common';
import { type ChatEvent, type ChatMessage, literally, shorten } from '#chat-platforms';
import type { Chat, Tx } from '#db';
import { SecretBox, Settings } from '#platform';
import { findChats, type KnownChat } from '../chat-directory.ts';
import { MAX_CHATS } from '../chat.service.ts';
import { ChatOutbox } from '../outbox.ts';
import { redeemCode } from '../pairing.ts';
import { secretsOf } from '../platforms.ts';
import { fromRoost, welcome } from '../wording.ts';
import type { HeldAccount } from './held-account.ts';

const MAX_NAME_LENGTH = 80;

/** Decides whom an account hears. Of a stranger it keeps nothing but a count of wrong codes, and it never answers one. */
@Injectable()
export class Admission {
  constructor(
    private readonly outbox: ChatOutbox,
    private readonly secrets: SecretBox,
    private readonly settings: Settings,
  ) {}

  /** True if there is now something to handle or to send. */
  async admit(account: HeldAccount, event: ChatEvent): Promise<boolean> {
    if (event.type === 'message' && !event.addressed) return false;
    return account.fenced(async (tx) => {
      const key = { accountId: account.id, eventId: event.id };
      if (await tx.chatEventRow.count({ where: key })) return false;
      const remember = async (sealedEvent: string | null): Promise<true> => {
        await tx.chatEventRow.create({ data: { ...key, workspaceId: account.workspaceId, sealedEvent } });
        return true;
      };
      if (event.type === 'message' && event.private && (await this.pair(tx, account, event)))
        return remember(null);

      const { person, chat } = await participants(tx, account.id, event);
      if (!person) return false;
      if (event.type === 'message' && new Date(event.sentAt) < person.since) return false;
      if (chat?.approved) return remember(this.secrets.seal(JSON.stringify(event), secretsOf(account)));
      if (event.type === 'message' && !event.private && !chat)
        await this.proposeGroup(tx, account, event, person);
      return remember(null);
    });
  }

  private async pair(tx: Tx, account: HeldAccount, message: ChatMessage): Promise<boolean> {
    const role = await redeemCode(tx, account.id, message);
    if (!role) return false;
    const senderId = message.sender.id;
    const fields = { role, externalId: message.chat, name: shorten(message.sender.name, MAX_NAME_LENGTH) };
    const known = await tx.chat.findFirst({ where: { accountId: account.id, senderId } });
    const paired = known
      ? // An owner who tries a code that was meant for a guest stays the owner.
        await tx.chat.update({
          where: { id: known.id },
          data: known.role === 'owner' ? { ...fields, role: 'owner' } : fields,
        })
      : await tx.chat.create({ data: { ...newChat(account, message), ...fields, senderId, approved: true } });
    const to = { chat: { ...paired, account: account.row }, thread: message.thread ?? '' };
    await this.outbox.put(tx, to, {
      key: `event:${message.id}`,
      text: welcome(account.platform.name, paired.role),
    });
    return true;
  }

  /** The group itself hears nothing until it is approved. */
  private async proposeGroup(
    tx: Tx,
    account: HeldAccount,
    message: ChatMessage,
    person: KnownChat,
  ): Promise<void> {
    if ((await tx.chat.count({ where: { accountId: account.id } })) >= MAX_CHATS) return;
    const name = shorten(message.chatName ?? `Group ${message.chat}`, MAX_NAME_LENGTH);
    await tx.chat.create({ data: { ...newChat(account, message), name, role: 'group', approved: false } });

    const link = `${this.settings.publicUrl}/w/${account.workspaceId}/bots/${account.botId}/channels`;
    const asked = `${literally(person.name)} mentioned the bot in "${literally(name)}".`;
    const owners = await findChats(tx, { accountId: account.id, role: 'owner' });
    for (const chat of person.role === 'owner' ? owners : [...owners, person]) {
      const next =
        chat.role === 'owner' ? `you [approve that group](${link})` : 'its owner approves that group';
      const text = fromRoost(`${asked} It stays silent there until ${next}.`);
      await this.outbox.put(tx, { chat, thread: '' }, { key: `event:${message.id}`, text });
    }
  }
}

/** The sender's own paired chat, and the chat in which the event took place. */
export async function participants(
  tx: Tx,
  accountId: string,
  event: ChatEvent,
): Promise<{ person?: KnownChat; chat?: KnownChat }> {
  const chats = await findChats(tx, {
    accountId,
    OR: [{ senderId: event.sender.id }, { externalId: event.chat }],
  });
  const person = chats.find(({ senderId }) => senderId === event.sender.id);
  const chat = chats.find(({ externalId }) => externalId === event.chat);
  return { person, chat: chat?.role === 'group' || chat === person ? chat : undefined };
}

function newChat(
  account: HeldAccount,
  message: ChatMessage,
): Pick<Chat, 'workspaceId' | 'accountId' | 'externalId' | 'since'> {
  const { workspaceId, id: accountId } = account;
  return { workspaceId, accountId, externalId: message.chat, since: new Date(message.sentAt) };
}
