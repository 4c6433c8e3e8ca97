import {
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  WebSocketShardEvents,
} from '@discordjs/ws';
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  GatewayIntentBits,
  Routes,
} from 'discord-api-types/v10';
import { type ChatError, rateLimited, refused } from '../chat-error.ts';
import type { Listener } from '../listener.ts';
import type { Transport } from '../transport.ts';
import { badToken, call, checkedApplication, missingIntent, type Request } from './client.ts';
import { type DiscordReader, toPress } from './events.ts';
import type { DiscordHistory } from './history.ts';
import { acknowledge } from './presses.ts';
import { relayTo } from './relay.ts';

const intents =
  GatewayIntentBits.Guilds |
  GatewayIntentBits.GuildMessages |
  GatewayIntentBits.DirectMessages |
  GatewayIntentBits.MessageContent;
/** Any code but 1000 and 1001 leaves the session open for whoever resumes it. */
const KEEP_SESSION = 4200;
/** Discord resets the token of a bot that uses up its daily sessions. */
const SPARE_SESSIONS = 10;

const REFUSALS: Record<number, () => ChatError> = {
  [GatewayCloseCodes.AuthenticationFailed]: badToken,
  [GatewayCloseCodes.DisallowedIntents]: missingIntent,
  [GatewayCloseCodes.ShardingRequired]: () =>
    refused(
      'chat_rejected',
      'The Discord bot is in too many servers.',
      'Use a bot that is in fewer than 2,500.',
    ),
};

/**
 * One gateway connection. The library would reconnect twice a second, cannot be stopped in between, and resumes
 * from the last event received rather than the last one stored. So a shard is used once, and then left waiting.
 */
class Connection {
  private readonly shard: WebSocketShard;
  private readonly opened = Promise.withResolvers<void>();
  private readonly ended = Promise.withResolvers<void>();
  private session: SessionInfo | null;
  private over = false;
  private established = false;
  private closeCode = 0;

  constructor(
    token: string,
    gatewayInformation: APIGatewayBotInfo,
    private readonly listener: Listener,
  ) {
    const stored = listener.cursor.session;
    this.session = stored
      ? { ...stored, resumeURL: gatewayInformation.url, shardId: 0, shardCount: 1 }
      : null;
    const timeouts = { handshakeTimeout: 10_000, helloTimeout: 20_000 };
    this.shard = new WebSocketShard(
      {
        options: {
          ...DefaultWebSocketManagerOptions,
          ...timeouts,
          token,
          intents,
          gatewayInformation,
          shardCount: 1,
        },
        retrieveSessionInfo: () => (this.over ? new Promise(() => {}) : this.session),
        updateSessionInfo: (_shard, session) => {
          if (this.over) return;
          this.session = session;
          if (!session) this.end();
        },
        waitForIdentify: () => Promise.resolve(),
      },
      0,
    );
  }

  async run(receive: (payload: GatewayDispatchPayload) => void, fillGap: () => Promise<void>): Promise<void> {
    const { shard, listener } = this;
    const establish = (): void => {
      this.established = true;
      listener.connected();
    };
    shard.on(WebSocketShardEvents.Hello, () => this.opened.resolve());
    shard.on(WebSocketShardEvents.Resumed, establish);
    shard.on(WebSocketShardEvents.Ready, ({ session_id: sessionId, resume_gateway_url: resumeURL }) => {
      establish();
      const session = { sessionId, resumeURL, sequence: this.session?.sequence ?? 0 };
      void listener.inOrder(() => fillGap().then(() => listener.advance({ session })));
    });
    shard.on(WebSocketShardEvents.Dispatch, (payload) => {
      if (listener.overloaded) this.end();
      if (!this.over) receive(payload);
    });
    shard.on(WebSocketShardEvents.Error, () => this.end());
    shard.on(WebSocketShardEvents.Closed, (code) => {
      this.closeCode = code;
      this.end();
    });

    shard.connect().catch(() => this.end());
    // Destroying a shard during its handshake would leave the socket open, with nobody to hear its errors.
    await this.opened.promise;
    await listener.until(this.ended.promise);
    this.end();
    shard.destroy({ code: KEEP_SESSION }).catch(() => {});

    if (listener.cursor.session && !(this.session && this.established)) {
      await listener.inOrder(() => listener.advance({ session: undefined }));
    }
    const refusal = REFUSALS[this.closeCode];
    if (refusal) throw refusal();
  }

  private end(): void {
    this.over = true;
    this.opened.resolve();
    this.ended.resolve();
  }
}

export async function connect(
  token: string,
  transport: Transport,
  request: Request,
  reader: DiscordReader,
  history: DiscordHistory,
  listener: Listener,
): Promise<void> {
  const bot = await reader.botId(listener.signal);
  await listener.identify(bot);
  // Asked first, because trying the gateway every minute without the intent could use up the day's sessions.
  if (!listener.cursor.session) await call.repeatable(() => checkedApplication(request));
  const gateway = await call.repeatable(() => request<APIGatewayBotInfo>('Get', Routes.gatewayBot()));
  const { remaining, reset_after: resetAfterMs } = gateway.session_start_limit;
  if (!listener.cursor.session && remaining <= SPARE_SESSIONS)
    throw rateLimited('Discord', resetAfterMs / 1000);

  function receive(payload: GatewayDispatchPayload): void {
    if (payload.t === GatewayDispatchEvents.MessageCreate) {
      void listener.inOrder(async () => {
        const message = await reader.toMessage(payload.d, bot, listener.signal);
        if (!message) return;
        await listener.store(message);
        const { session } = listener.cursor;
        await listener.advance({
          at: Date.parse(message.sentAt),
          session: session && { ...session, sequence: payload.s },
        });
      });
    } else if (payload.t === GatewayDispatchEvents.InteractionCreate) {
      const press = toPress(payload.d);
      if (press) void listener.urgently(() => listener.store(press).then(() => acknowledge(request, press)));
    }
  }

  const fillGap = (): Promise<void> => listener.fillGap((...query) => history.catchUp(...query));
  const { session } = listener.cursor;
  const relay = await call
    .repeatable(() => relayTo(session?.resumeURL ?? gateway.url, transport))
    .catch(async (error: unknown) => {
      // The session's own host may have gone for good.
      if (session) await listener.advance({ session: undefined });
      throw error;
    });
  await new Connection(token, { ...gateway, url: relay.url }, listener)
    .run(receive, fillGap)
    .finally(() => relay.close());
}
