import { WebClient } from '@slack/web-api';
import { httpFailure, ignoreRefusal, refused } from '../chat-error.ts';
import { checkedUpload, downloadFile, MEGABYTE, TRANSFER_TIMEOUT_MS } from '../files.ts';
import { Listener } from '../listener.ts';
import { renderChunks } from '../rendering/render.ts';
import { SLACK_SCOPES } from '../setup.ts';
import { shorten } from '../text.ts';
import { type Transport, transportOf } from '../transport.ts';
import type { BotIdentity, ChatPlatform, OutgoingFile, PlatformOptions } from '../types.ts';
import { call, clientOptions, missingScope } from './client.ts';
import { SlackReader } from './events.ts';
import { capacity, toContent, withoutLinks } from './format.ts';
import { SlackHistory } from './history.ts';
import { connect } from './socket.ts';

// chat.update allows about 50 calls a minute in a workspace.
const limits = {
  editIntervalMs: 1500,
  typingIntervalMs: 60_000,
  maxUploadBytes: 100 * MEGABYTE,
};

async function check(web: WebClient, appToken: string, options: PlatformOptions): Promise<BotIdentity> {
  const auth = await web.auth.test();
  const missing = SLACK_SCOPES.filter((scope) => !auth.response_metadata?.scopes?.includes(scope));
  if (missing.length > 0) throw missingScope(missing.join(', '));
  // Asks for an address and leaves it unused. A client of its own keeps the token in the header alone.
  await new WebClient(appToken, clientOptions(options)).apps.connections.open({});
  const app = (await web.bots.info({ bot: auth.bot_id })).bot?.app_id;
  const appOfToken = /^xapp-\d+-(A\w+)-/.exec(appToken)?.[1];
  if (app && appOfToken && app !== appOfToken) {
    throw refused(
      'chat_bad_token',
      'The two tokens belong to different Slack apps.',
      'Copy both from the same app.',
    );
  }
  const link = `https://slack.com/app_redirect?app=${app}&team=${auth.team_id}`;
  return { id: auth.user_id ?? '', name: auth.user ?? '', link };
}

/** Nobody sees the file until the upload is completed, so this part is harmless to repeat. */
async function upload(web: WebClient, transport: Transport, { name, data }: OutgoingFile): Promise<string> {
  const target = await web.files.getUploadURLExternal({ filename: name, length: data.length });
  const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
  const response = await transport.fetch(target.upload_url ?? '', {
    method: 'POST',
    body: Buffer.from(data),
    signal,
  });
  await response.body?.cancel();
  if (!response.ok) throw httpFailure('Slack', response.status);
  return target.file_id ?? '';
}

export function openSlack(botToken: string, appToken: string, options: PlatformOptions): ChatPlatform {
  const web = new WebClient(botToken, clientOptions(options));
  const reader = new SlackReader(web);
  const history = new SlackHistory(web, reader);
  const transport = transportOf(options.network);
  const fileStore = {
    transport,
    origin: options.apiBase ?? 'https://files.slack.com',
    headers: { authorization: `Bearer ${botToken}` },
  };

  return {
    name: 'slack',
    limits,
    check: () => call.repeatable(() => check(web, appToken, options)),
    listen(listenOptions) {
      const listener = new Listener('Slack', listenOptions, options.retryDelayMs);
      return listener.run(() => connect(appToken, options, reader, history, listener));
    },
    catchUp: (chats, since, signal) => history.catchUp(chats, since, signal),
    download: (file, maxBytes) =>
      call.repeatable(() => downloadFile({ platform: 'Slack', url: file.ref, ...fileStore, maxBytes })),
    render: (markdown) =>
      renderChunks(markdown, capacity).map((chunk) => ({
        ...chunk,
        editable: !chunk.blocks.some((block) => block.spans.some((span) => span.href)),
      })),
    send: (chunk, { chat, thread, buttons }) =>
      call.once(async () => {
        const { ts = '' } = await web.chat.postMessage({
          channel: chat,
          thread_ts: thread,
          ...toContent(chunk.blocks, buttons),
          unfurl_links: false,
          unfurl_media: false,
        });
        return { chat, thread, messageId: ts };
      }),
    async edit({ chat, messageId }, chunk, buttons) {
      const content = toContent(withoutLinks(chunk.blocks), buttons);
      await call.repeatable(() => web.chat.update({ channel: chat, ts: messageId, ...content }));
    },
    async remove({ chat, messageId }) {
      await call
        .repeatable(() => web.chat.delete({ channel: chat, ts: messageId }))
        .catch(ignoreRefusal('chat_message_gone'));
    },
    async sendFile(file, { chat, thread }) {
      const id = await call.repeatable(() =>
        upload(web, transport, checkedUpload(file, limits.maxUploadBytes)),
      );
      const place = thread ? { channel_id: chat, thread_ts: thread } : { channel_id: chat };
      await call.once(() => web.files.completeUploadExternal({ files: [{ id }], ...place }));
      return { chat, thread, messageId: id };
    },
    // Slack gives ordinary bots no typing indicator.
    typing: () => Promise.resolve(),
    async answerPress({ chat, thread, sender }, note) {
      const content = toContent([{ kind: 'text', spans: [{ text: shorten(note, 200) }] }]);
      await call.once(() =>
        web.chat.postEphemeral({ channel: chat, thread_ts: thread, user: sender.id, ...content }),
      );
    },
  };
}
