import {
  DiscordAPIError,
  HTTPError,
  type InternalRequest,
  RateLimitError,
  REST,
  RequestMethod,
  type RESTOptions,
  type RouteLike,
} from '@discordjs/rest';
import { type APIApplication, ApplicationFlags, Routes } from 'discord-api-types/v10';
import {
  type ChatError,
  createCaller,
  httpFailure,
  messageGone,
  networkFailure,
  rateLimited,
  refused,
  rejected,
} from '../chat-error.ts';
import { fileTooLarge, MEGABYTE } from '../files.ts';
import type { Transport } from '../transport.ts';

export const MAX_UPLOAD_BYTES = 20 * MEGABYTE;
const READS_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

export function badToken(): ChatError {
  return refused(
    'chat_bad_token',
    'Discord does not accept the bot token.',
    "Choose Reset Token on the application's Bot page, and paste the new token.",
  );
}

export function missingIntent(): ChatError {
  return refused(
    'chat_missing_intent',
    'The Discord bot may not read the text of messages.',
    "Switch on Message Content Intent on the application's Bot page, and save.",
  );
}

function classify(error: unknown): ChatError {
  if (error instanceof RateLimitError) return rateLimited('Discord', error.retryAfter / 1000);
  if (error instanceof HTTPError) return httpFailure('Discord', error.status);
  if (!(error instanceof DiscordAPIError)) return networkFailure('Discord', error);
  if (error.code === 10008) return messageGone('Discord');
  if (error.status === 401) return badToken();
  if (error.status === 413) return fileTooLarge(MAX_UPLOAD_BYTES);
  if (error.status === 403 || error.code === 10003) {
    return refused(
      'chat_no_access',
      `The bot may not use that Discord channel (${error.message}).`,
      'Let it view the channel, read its history, send messages and attach files. For private messages, share a server with it and unblock it.',
    );
  }
  return rejected('Discord', error.message);
}

export const call = createCaller('Discord', classify);

export type Request = <T>(
  method: keyof typeof RequestMethod,
  route: RouteLike,
  data?: Omit<InternalRequest, 'method' | 'fullRoute'>,
) => Promise<T>;

export function createRequest(token: string, transport: Transport, api = 'https://discord.com/api'): Request {
  const rest = new REST({
    api,
    makeRequest: transport.fetch as unknown as RESTOptions['makeRequest'],
    retries: 0,
    rejectOnRateLimit: () => true,
    timeout: 60_000,
    // The sweepers' timers would keep every client in memory for ever.
    hashSweepInterval: 0,
    handlerSweepInterval: 0,
  });
  // The token is set each time because the library forgets it after a 401.
  return <T>(...[method, fullRoute, data]: Parameters<Request>) =>
    rest.setToken(token).request({ ...data, method: RequestMethod[method], fullRoute }) as Promise<T>;
}

/** Throws unless the bot may read the text of messages. */
export async function checkedApplication(request: Request): Promise<APIApplication> {
  const application = await request<APIApplication>('Get', Routes.currentApplication());
  if ((application.flags & READS_CONTENT) === 0) throw missingIntent();
  return application;
}
