import { hash, timingSafeEqual } from 'node:crypto';
import type { z } from 'zod';
import { extensionPoint, type SecretBox } from '#platform';
import type { HeldBot } from './held-bot.ts';

/** A question to a bot's worker whose answer the caller waits for. Work that must not be lost is a job instead. */
export interface BotCall<Input = unknown, Output = unknown> {
  name: string;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
}

export interface BotCallHandler<Input = unknown, Output = unknown> {
  readonly call: BotCall<Input, Output>;
  /** It only winds things up, and so is also for a barred bot. */
  readonly evenIfBarred?: boolean;
  /** If nothing else uses the bot, the answer waits until its lease has been given back. */
  readonly answersOnceReleased?: boolean;
  /** `body` is what `BotLink.upload` sent. A `Readable` output is for `BotLink.download`. */
  handle(bot: HeldBot, input: Input, body: AsyncIterable<Buffer>): Promise<Output>;
}

export const botCallHandlers = extensionPoint<BotCallHandler>();

export function defineBotCall<Input, Output>(
  name: string,
  input: z.ZodType<Input>,
  output: z.ZodType<Output>,
): BotCall<Input, Output> {
  return { name, input, output };
}

const PURPOSE = 'worker port';
const bearer = (key: Buffer): string => `Bearer ${key.toString('base64url')}`;

/** Ask for it each time: the master key can change under a running process. */
export function internalAuthorization(secrets: SecretBox): string {
  return bearer(secrets.signingKey(PURPOSE));
}

export function isInternalAuthorization(secrets: SecretBox, header = ''): boolean {
  const given = hash('sha256', header, 'buffer');
  return secrets
    .acceptedSigningKeys(PURPOSE)
    .some((key) => timingSafeEqual(given, hash('sha256', bearer(key), 'buffer')));
}
