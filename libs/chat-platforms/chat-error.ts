import { type ErrorKind, RoostError } from '#errors';

export type Outcome =
  /** Nothing happened. Try again after `retryAfterSeconds`. */
  | 'rate_limited'
  /** Nothing happened, or repeating the call is harmless. Try again later. */
  | 'not_sent'
  /** It will fail the same way until someone applies the fix. */
  | 'refused'
  /** The message may have arrived. Sending it again could show it twice. */
  | 'unknown';

const KINDS: Record<Outcome, ErrorKind> = {
  rate_limited: 'rate_limited',
  not_sent: 'unavailable',
  refused: 'invalid',
  unknown: 'unavailable',
};

/** Never keeps a library's error as its cause: those hold tokens, in addresses and in request bodies. */
export class ChatError extends RoostError {
  override readonly name = 'ChatError';
  readonly outcome: Outcome;

  constructor(outcome: Outcome, code: string, message: string, fix: string, retryAfterSeconds?: number) {
    super({ kind: KINDS[outcome], code, message, fix, retryAfterSeconds });
    this.outcome = outcome;
  }
}

export function refused(code: string, message: string, fix: string): ChatError {
  return new ChatError('refused', code, message, fix);
}

export function isRefusal(error: unknown): error is ChatError {
  return error instanceof ChatError && error.outcome === 'refused';
}

export function rateLimited(platform: string, seconds: number): ChatError {
  const wait = Math.max(1, Math.ceil(seconds));
  const message = `${platform} asked the bot to slow down.`;
  return new ChatError('rate_limited', 'chat_rate_limited', message, `Try again in ${wait} s.`, wait);
}

export function unreachable(platform: string, detail: string): ChatError {
  const message = `${platform} could not be reached (${detail}).`;
  return new ChatError('not_sent', 'chat_unreachable', message, 'Try again in a moment.');
}

export function unconfirmed(platform: string, detail: string): ChatError {
  const message = `${platform} did not confirm the message (${detail}), so it may or may not have arrived.`;
  return new ChatError(
    'unknown',
    'chat_outcome_unknown',
    message,
    'Look in the chat before sending it again.',
  );
}

export function rejected(platform: string, reason: string): ChatError {
  const fix = `Test the ${platform} account, and check that the bot may write in that chat.`;
  return refused('chat_rejected', `${platform} refused the request: ${reason}`, fix);
}

export function messageGone(platform: string): ChatError {
  return refused(
    'chat_message_gone',
    `That message is no longer on ${platform}.`,
    'Send a new message instead.',
  );
}

const NOT_CONNECTED = 'not connected: ';

function systemCode(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return (
    systemCode(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : undefined)
  );
}

/** A failure before the first byte of a request. The mark is in the code, which the libraries pass on. */
export function notConnected(error: unknown): Error {
  const code = NOT_CONNECTED + (systemCode(error) ?? 'no answer');
  return Object.assign(new Error(code), { code });
}

export function networkFailure(platform: string, error: unknown): ChatError {
  const code = systemCode(error) ?? 'no answer';
  return code.startsWith(NOT_CONNECTED) ? unreachable(platform, code) : unconfirmed(platform, code);
}

export function httpFailure(platform: string, status: number): ChatError {
  if (status === 429) return rateLimited(platform, 30);
  return (status >= 500 ? unconfirmed : rejected)(platform, `HTTP ${status}`);
}

export interface Caller {
  /** For a call that creates a message. */
  once<T>(request: () => Promise<T>): Promise<T>;
  /** For a call that is harmless to repeat, and so never has an unknown outcome. */
  repeatable<T>(request: () => Promise<T>): Promise<T>;
}

export function createCaller(platform: string, classify: (error: unknown) => ChatError): Caller {
  async function call<T>(request: () => Promise<T>, repeatable: boolean): Promise<T> {
    try {
      return await request();
    } catch (error) {
      const failure = error instanceof ChatError ? error : classify(error);
      throw repeatable && failure.outcome === 'unknown' ? unreachable(platform, 'no usable answer') : failure;
    }
  }
  return { once: (request) => call(request, false), repeatable: (request) => call(request, true) };
}

/** A `catch` handler that lets a refusal pass: one with any of these codes. */
export function ignoreRefusal(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error) || !codes.includes(error.code)) throw error;
  };
}
