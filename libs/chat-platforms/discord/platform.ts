import { createHash, randomUUID } from 'node:crypto';
import type { RawFile } from '@discordjs/rest';
import {
  type APIMessage,
  type APIUser,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  Routes,
} from 'discord-api-types/v10';
import { checkedButtons, inRows } from '../buttons.ts';
import { ignoreRefusal, refused } from '../chat-error.ts';
import { checkedUpload, downloadFile } from '../files.ts';
import { Listener } from '../listener.ts';
import { renderChunks } from '../rendering/render.ts';
import { discordInviteLink } from '../setup.ts';
import { transportOf } from '../transport.ts';
import type {
  BotIdentity,
  Button,
  ChatPlatform,
  Chunk,
  PlatformOptions,
  SendOptions,
  SentMessage,
} from '../types.ts';
import { call, checkedApplication, createRequest, MAX_UPLOAD_BYTES, type Request } from './client.ts';
import { channelOf, DiscordReader } from './events.ts';
import { capacity, toMarkdown } from './format.ts';
import { DiscordHistory } from './history.ts';
import { answerPress } from './presses.ts';

const limits = {
  editIntervalMs: 1200,
  typingIntervalMs: 8000,
  maxUploadBytes: MAX_UPLOAD_BYTES,
};
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger };

function toContent(chunk: Chunk, buttons?: Button[]): object {
  const keys = checkedButtons(buttons).map(({ label, value, style }) => ({
    type: ComponentType.Button,
    label,
    custom_id: value,
    style: style ? STYLES[style] : ButtonStyle.Secondary,
  }));
  return {
    content: toMarkdown(chunk.blocks),
    components: inRows(keys, 5).map((components) => ({ type: ComponentType.ActionRow, components })),
    // An edit needs both as well: it does not inherit them.
    allowed_mentions: { parse: [] },
    flags: MessageFlags.SuppressEmbeds,
  };
}

async function check(request: Request): Promise<BotIdentity> {
  const bot = await request<APIUser>('Get', Routes.user());
  const application = await checkedApplication(request);
  if (application.interactions_endpoint_url) {
    throw refused(
      'chat_webhook_set',
      'This Discord application sends button presses to another service.',
      'Clear Interactions Endpoint URL on its General Information page.',
    );
  }
  return { id: bot.id, name: bot.username, link: discordInviteLink(application.id) };
}

async function post(
  request: Request,
  to: SendOptions,
  content: object,
  files?: RawFile[],
): Promise<SentMessage> {
  const channel = channelOf(to);
  const nonce = createHash('sha256')
    .update(`${channel}:${to.key ?? randomUUID()}`)
    .digest('hex')
    .slice(0, 25);
  const body = { ...content, nonce, enforce_nonce: true };
  const { id } = await request<APIMessage>('Post', Routes.channelMessages(channel), { body, files });
  return { chat: to.chat, thread: to.thread, messageId: id };
}

export function openDiscord(token: string, options: PlatformOptions): ChatPlatform {
  const transport = transportOf(options.network);
  const request = createRequest(token, transport, options.apiBase);
  const reader = new DiscordReader(request);
  const history = new DiscordHistory(request, reader);
  const origin = options.apiBase ?? 'https://cdn.discordapp.com';
  const routeOf = (message: SentMessage): `/${string}` =>
    Routes.channelMessage(channelOf(message), message.messageId);

  return {
    name: 'discord',
    limits,
    check: () => call.repeatable(() => check(request)),
    async listen(listenOptions) {
      const { connect } = await import('./gateway.ts');
      const listener = new Listener('Discord', listenOptions, options.retryDelayMs);
      await listener.run(() => connect(token, transport, request, reader, history, listener));
    },
    catchUp: (chats, since, signal) => history.catchUp(chats, since, signal),
    download: (file, maxBytes) =>
      call.repeatable(() =>
        downloadFile({ platform: 'Discord', url: file.ref, origin, maxBytes, transport }),
      ),
    render: (markdown) => renderChunks(markdown, capacity),
    send: (chunk, to) => call.once(() => post(request, to, toContent(chunk, to.buttons))),
    async edit(message, chunk, buttons) {
      await call.repeatable(() => request('Patch', routeOf(message), { body: toContent(chunk, buttons) }));
    },
    async remove(message) {
      await call
        .repeatable(() => request('Delete', routeOf(message)))
        .catch(ignoreRefusal('chat_message_gone'));
    },
    sendFile: (file, to) => call.once(() => post(request, to, {}, [checkedUpload(file, MAX_UPLOAD_BYTES)])),
    async typing(place) {
      await call.repeatable(() => request('Post', Routes.channelTyping(channelOf(place))));
    },
    answerPress: (press, note) => answerPress(request, press, note),
  };
}
