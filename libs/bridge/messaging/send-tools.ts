import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { isPaused } from '#approvals';
import { ChatOutbox, type Delivery, listChats } from '#channels';
import type { Chat } from '#contracts/channels';
import { MAX_ATTACHMENTS, MAX_MESSAGE_LENGTH } from '#contracts/conversations';
import { TenantDb } from '#db';
import { conflict, RoostError, tooLarge } from '#errors';
import { takeMedia } from '#hermes';
import { BotLink } from '#leases';
import { describeClient, type Seat } from '../clients/seats.ts';
import { type BridgeTool, defineTool, optionalText, type ToolCall } from '../server/bridge-tool.ts';
import { readMedia } from './media.ts';
import { type ReadFile, REPEAT_SECONDS, sendingKey } from './repeats.ts';

const CONFIRMATION_MS = 20_000;
const REPEATED = `This is the outcome of the same message that you sent just before. To send it a second time, change it or wait ${REPEAT_SECONDS} seconds.`;

@Injectable()
export class SendTools {
  readonly tools: BridgeTool[] = [
    defineTool({
      name: 'messages_send',
      description:
        "Send a message as the bot, and wait for the platform to confirm it. MEDIA:/home/bot/work/NAME in the text attaches one of the bot's files.",
      scopes: ['messages:send'],
      writes: true,
      input: {
        target: z
          .string()
          .max(300)
          .describe('From channels_list, as platform:chat_id. Add :thread_id for a thread.'),
        message: z.string().max(MAX_MESSAGE_LENGTH).describe('Markdown.'),
      },
      run: ({ target, message }, call) => this.send(call, target, message),
    }),
    defineTool({
      name: 'channels_list',
      description: 'List the chats that you may send to.',
      scopes: ['messages:send'],
      input: { platform: optionalText('Only those on telegram, slack or discord.') },
      run: async ({ platform: only }, { seat }) => {
        const channels = (await this.granted(seat))
          .filter(({ platform }) => !only || platform === only.trim().toLowerCase())
          .map(({ target, platform, name, role }) => ({
            target,
            platform,
            name,
            chat_type: role === 'group' ? 'group' : 'dm',
          }));
        return { count: channels.length, channels };
      },
    }),
  ];

  constructor(
    private readonly db: TenantDb,
    private readonly outbox: ChatOutbox,
    private readonly link: BotLink,
  ) {}

  private async granted({ workspaceId, botId, access: { channels } }: Seat): Promise<Chat[]> {
    const chats = await this.db.run(workspaceId, (tx) => listChats(tx, botId));
    return chats.filter(({ target }) => channels === 'all' || channels.includes(target));
  }

  private async send(
    { seat, requestKey, signal }: ToolCall,
    typed: string,
    message: string,
  ): Promise<object> {
    const { workspaceId, botId, clientId } = seat;
    const { chatId, target } = pickTarget(await this.granted(seat), typed);
    const { text, paths } = takeMedia(message);
    const files = await this.readFiles(seat, paths);
    signal.throwIfAborted();
    const { posted, isRepeat } = await this.db.run(workspaceId, async (tx) => {
      if (await isPaused(tx, botId))
        throw conflict(
          'bot_paused',
          'This bot is paused, so nothing was sent.',
          'Ask its owner to resume it.',
        );
      const { key, isRepeat } = await sendingKey(tx, { clientId, requestKey, chatId, target, text, files });
      const posted = await this.outbox.post(tx, {
        botId,
        target,
        text,
        files,
        key,
        join: {
          origin: 'mcp',
          originRef: clientId,
          authorName: 'Roost',
          text: `Sent in your name by ${describeClient(seat)}:`,
        },
      });
      return { posted, isRepeat };
    });
    posted.dispatch();
    const outcome = report(target, await this.outbox.wait(workspaceId, posted.deliveryId, CONFIRMATION_MS));
    return isRepeat ? { ...outcome, repeated: true, note: REPEATED } : outcome;
  }

  private async readFiles(seat: Seat, paths: string[]): Promise<ReadFile[]> {
    if (paths.length > MAX_ATTACHMENTS)
      throw tooLarge(
        'too_many_files',
        `A message can have ${MAX_ATTACHMENTS} files.`,
        'Send several messages.',
      );
    const files: ReadFile[] = [];
    for (const path of new Set(paths)) {
      const { name, base64 } = await this.link.call(seat, readMedia, path);
      files.push({ name, content: Buffer.from(base64, 'base64') });
    }
    return files;
  }
}

/** By id, by a name that only one chat has, or by the platform alone for the owner's own chat. */
function pickTarget(chats: Chat[], typed: string): { chatId: string; target: string } {
  const [, platform = '', chat = '', thread = ''] = /^(\w+)(?::(.+?)(:[\d.]+)?)?$/.exec(typed.trim()) ?? [];
  const there = chats.filter((each) => each.platform === platform.toLowerCase());
  const plain = (name: string): string => name.replace(/^[#@]/, '').toLowerCase();
  const named = there.filter(({ name, role }) => (chat ? plain(name) === plain(chat) : role === 'owner'));
  const found =
    there.find((each) => each.target === `${each.platform}:${chat}`) ??
    (named.length === 1 ? named[0] : undefined);
  if (found) return { chatId: found.id, target: found.target + thread };
  throw new RoostError({
    kind: 'not_found',
    code: 'channel_not_found',
    message: `"${typed}" names no single channel that this client may send to. Nothing was sent.`,
    fix:
      chats.length > 0
        ? 'Take a target from channels_list.'
        : "Delivery is unavailable until the owner pairs a chat on the bot's Channels tab, and grants it.",
  });
}

function report(target: string, { state, messageIds, problem }: Delivery): object {
  const [platform, chat_id] = target.split(':');
  const facts = {
    success: state === 'sent',
    state,
    platform,
    chat_id,
    message_id: messageIds[0] ?? null,
    message_ids: messageIds,
  };
  if (state === 'sent') return facts;
  const outcome = {
    queued:
      'Delivery is unavailable at the moment. The message is stored and Roost keeps trying, so do not send it again.',
    unknown:
      'The platform did not confirm the message, which may have arrived. Roost will not send it again.',
    failed: 'The message was not delivered.',
  }[state];
  return { ...facts, error: [outcome, problem?.message, problem?.fix].filter(Boolean).join(' ') };
}
