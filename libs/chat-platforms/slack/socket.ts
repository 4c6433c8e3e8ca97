import type { Socket } from 'node:net';
import { SocketModeClient } from '@slack/socket-mode';
import type { Listener } from '../listener.ts';
import { transportOf } from '../transport.ts';
import type { PlatformOptions } from '../types.ts';
import { call, clientOptions } from './client.ts';
import { type BlockActions, type SlackMessage, type SlackReader, toPress } from './events.ts';
import type { SlackHistory } from './history.ts';

const HELLO_TIMEOUT_MS = 45_000;
const CLOSE_TIMEOUT_MS = 5000;

interface Envelope {
  type: string;
  body: BlockActions & { event?: SlackMessage & { type: string; channel: string } };
  ack(): Promise<void>;
}

/** One Socket Mode connection. The SDK's own reconnecting is off: it gives up for good on a network error. */
export async function connect(
  appToken: string,
  options: PlatformOptions,
  reader: SlackReader,
  history: SlackHistory,
  listener: Listener,
): Promise<void> {
  const bot = await reader.botId(listener.signal);
  await listener.identify(bot);
  const client = clientOptions(options);
  let wire: Socket | undefined;
  const socket = new SocketModeClient({
    appToken,
    clientOptions: client,
    logger: client.logger,
    dispatcher: transportOf(options.network).dispatcher((opened) => (wire = opened)),
    autoReconnectEnabled: false,
  });
  const ended = Promise.withResolvers<void>();
  const helloTimer = setTimeout(ended.resolve, HELLO_TIMEOUT_MS);

  async function receive(envelope: Envelope): Promise<void> {
    const { type, body } = envelope;
    const raw = body.event?.type === 'message' ? body.event : undefined;
    const event =
      type === 'interactive' ? toPress(body) : raw && (await reader.toMessage(raw, raw.channel, bot));
    if (event) await listener.store(event);
    // If the connection has gone, Slack sends the event again and its id gives it away.
    await envelope.ack().catch(() => {});
    if (event?.type === 'message') await listener.advance({ at: Date.parse(event.sentAt) });
  }

  socket.once('disconnected', () => ended.resolve());
  socket.once('connected', () => {
    clearTimeout(helloTimer);
    listener.connected();
    void listener.inOrder(() => listener.fillGap((...query) => history.catchUp(...query)));
  });
  socket.on('slack_event', (envelope: Envelope) => {
    if (listener.overloaded) {
      // Storing a later event would move the cursor past this one.
      socket.removeAllListeners('slack_event');
      ended.resolve();
    } else if (envelope.type === 'interactive') void listener.urgently(() => receive(envelope));
    else void listener.inOrder(() => receive(envelope));
  });

  call.repeatable(() => socket.start()).catch(ended.reject);
  try {
    await listener.until(ended.promise);
  } finally {
    clearTimeout(helloTimer);
    socket.removeAllListeners('slack_event').removeAllListeners('connected');
    void socket.disconnect();
    // A peer that has gone never answers the closing handshake.
    setTimeout(() => wire?.destroy(), CLOSE_TIMEOUT_MS).unref();
  }
}
