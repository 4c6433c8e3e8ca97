import type { Duplex } from 'node:stream';
import type { z } from 'zod';
import { extensionPoint } from '#platform';
import type { HeldBot } from './held-bot.ts';

/** Raw bytes in both directions between any process and a bot's worker. Each direction ends by itself. */
export interface BotStream<Input = unknown> {
  name: string;
  input: z.ZodType<Input>;
}

export interface BotStreamHandler<Input = unknown> {
  readonly stream: BotStream<Input>;
  /**
   * Throws to refuse, and the opener gets the error. Otherwise the returned function is always called, and the lease
   * is kept until it resolves. The socket is reset if it rejects, and when the lease ends or the worker stops.
   */
  accept(bot: HeldBot, input: Input): Promise<(socket: Duplex) => Promise<void>>;
}

export const botStreamHandlers = extensionPoint<BotStreamHandler>();

export function defineBotStream<Input>(name: string, input: z.ZodType<Input>): BotStream<Input> {
  return { name, input };
}

/** Carries the bot and the input of a request whose body is something else. It may hold about 64 KB. */
export const ENVELOPE_HEADER = 'x-roost-envelope';
