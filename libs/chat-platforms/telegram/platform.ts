import { Api, InputFile } from 'grammy';
import type { InlineKeyboardMarkup } from 'grammy/types';
import { checkedButtons, inRows } from '../buttons.ts';
import { ignoreRefusal } from '../chat-error.ts';
import { checkedUpload, downloadFile, MEGABYTE, TRANSFER_TIMEOUT_MS } from '../files.ts';
import { Listener } from '../listener.ts';
import { renderChunks } from '../rendering/render.ts';
import { shorten } from '../text.ts';
import { transportOf } from '../transport.ts';
import type { Button, ChatPlatform, Place, PlatformOptions } from '../types.ts';
import { call, webhookInTheWay } from './errors.ts';
import { locate } from './events.ts';
import { capacity, toHtml } from './format.ts';
import { poll } from './polling.ts';

// A group takes 20 messages a minute, edits included.
const limits = {
  editIntervalMs: 3000,
  typingIntervalMs: 4000,
  maxUploadBytes: 50 * MEGABYTE,
};
const TEXT_OPTIONS = { parse_mode: 'HTML', link_preview_options: { is_disabled: true } } as const;

const topicOf = ({ thread }: Place): { message_thread_id?: number } =>
  thread ? { message_thread_id: Number(thread) } : {};

function keyboard(buttons?: Button[]): InlineKeyboardMarkup | undefined {
  const keys = checkedButtons(buttons).map(({ label, value }) => ({ text: label, callback_data: value }));
  // Telegram cuts a label that does not fit its share of the row.
  const width = keys.every((key) => key.text.length <= 16) ? 2 : 1;
  return keys.length > 0 ? { inline_keyboard: inRows(keys, width) } : undefined;
}

export function openTelegram(token: string, options: PlatformOptions): ChatPlatform {
  const apiRoot = options.apiBase ?? 'https://api.telegram.org';
  const transport = transportOf(options.network);
  const client = { apiRoot, baseFetchConfig: { agent: transport.agent(apiRoot) } };
  const api = new Api(token, { ...client, timeoutSeconds: 45 });
  const uploads = new Api(token, { ...client, timeoutSeconds: TRANSFER_TIMEOUT_MS / 1000 });

  return {
    name: 'telegram',
    limits,
    check: () =>
      call.repeatable(async () => {
        const bot = await api.getMe();
        if ((await api.getWebhookInfo()).url) throw webhookInTheWay();
        return { id: String(bot.id), name: bot.username, link: `https://t.me/${bot.username}` };
      }),
    listen(listenOptions) {
      const listener = new Listener('Telegram', listenOptions, options.retryDelayMs);
      return listener.run(() => poll(api, listener));
    },
    catchUp: () => Promise.resolve([]),
    download: (file, maxBytes) =>
      call.repeatable(async () => {
        const url = `${apiRoot}/file/bot${token}/${(await api.getFile(file.ref)).file_path}`;
        return downloadFile({ platform: 'Telegram', url, origin: apiRoot, maxBytes, transport });
      }),
    render: (markdown) => renderChunks(markdown, capacity),
    send: (chunk, to) =>
      call.once(async () => {
        const settings = { ...TEXT_OPTIONS, ...topicOf(to), reply_markup: keyboard(to.buttons) };
        return locate(await api.sendMessage(to.chat, toHtml(chunk.blocks), settings));
      }),
    async edit({ chat, messageId }, chunk, buttons) {
      const settings = { ...TEXT_OPTIONS, reply_markup: keyboard(buttons) };
      await call
        .repeatable(() => api.editMessageText(chat, Number(messageId), toHtml(chunk.blocks), settings))
        .catch(ignoreRefusal('chat_unchanged'));
    },
    async remove({ chat, messageId }) {
      await call
        .repeatable(() => api.deleteMessage(chat, Number(messageId)))
        .catch(ignoreRefusal('chat_message_gone'));
    },
    sendFile: (file, to) =>
      call.once(async () => {
        const { name, data } = checkedUpload(file, limits.maxUploadBytes);
        return locate(await uploads.sendDocument(to.chat, new InputFile(data, name), topicOf(to)));
      }),
    async typing(place) {
      await call.repeatable(() => api.sendChatAction(place.chat, 'typing', topicOf(place)));
    },
    async answerPress(press, note) {
      await call.repeatable(() => api.answerCallbackQuery(press.ref, { text: shorten(note, 200) }));
    },
  };
}
