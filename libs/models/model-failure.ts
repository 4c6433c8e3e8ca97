import { type ErrorDetails, RoostError } from '#errors';
import type { Endpoint } from './model.ts';

/** A provider's refusal or fault, in words that are safe to show. */
export class ModelFailure extends RoostError {
  constructor(
    details: ErrorDetails,
    /** The provider's own status and words, from which Hermes recognises a full context. */
    readonly upstream: { status: number; words: string },
  ) {
    super(details);
  }
}

const MAX_QUOTED_CHARACTERS = 500;
const OUT_OF_CREDIT = /insufficient[_ ](quota|credit|balance)|exceeded your current quota|credit balance/i;
const CONTEXT_FULL = /context[_ ](length|window|size)|prompt is too long|too many tokens|input token count/i;
const BAD_KEY = /api[_ ]key/i;
/** Shorter keys are placeholders for local servers, such as `none`, and also ordinary words. */
const MIN_SECRET_LENGTH = 8;

export function hideKey(text: string, key: string): string {
  return key.length < MIN_SECRET_LENGTH ? text : text.replaceAll(key, '[key]');
}

/** Providers also echo a key cut short or with stars in it, so any word that shares its start or end goes. */
function quote(text: string, key: string): string {
  const ends = key.length < MIN_SECRET_LENGTH ? [] : [key.slice(0, 6), key.slice(-4)];
  return hideKey(text, key)
    .slice(0, MAX_QUOTED_CHARACTERS)
    .replace(/[^\s"']+/g, (word) => (ends.some((end) => word.includes(end)) ? '[key]' : word))
    .replace(/\s+/g, ' ')
    .trim();
}

/** Finds the message in the error bodies of the usual providers. */
function wordsIn(body: unknown, depth = 0): string {
  if (typeof body === 'string') return body;
  if (!body || typeof body !== 'object' || depth > 4) return '';
  const { error, message, detail, msg, 0: first } = body as Record<string, unknown>;
  return wordsIn(error ?? message ?? detail ?? msg ?? first, depth + 1);
}

export function failureOf(
  endpoint: Endpoint,
  status: number,
  body: unknown,
  retryAfterSeconds?: number,
): ModelFailure {
  const words = quote(wordsIn(body), endpoint.key);
  const { cause, ...details } = classify(
    status,
    words,
    endpoint.source === 'own' ? 'A workspace admin' : 'The operator',
  );
  const wait = retryAfterSeconds ? ` It asks for a wait of ${Math.ceil(retryAfterSeconds)} s.` : '';
  const message = `${cause} (HTTP ${status}${words && `: ${words}`}).${wait}`;
  return new ModelFailure({ ...details, message, retryAfterSeconds }, { status, words });
}

function classify(
  status: number,
  words: string,
  keeper: string,
): Pick<ErrorDetails, 'kind' | 'code' | 'fix'> & { cause: string } {
  const refused = (code: string, cause: string, fix: string): ReturnType<typeof classify> => ({
    kind: 'invalid',
    code,
    cause,
    fix,
  });
  if (status === 402 || OUT_OF_CREDIT.test(words)) {
    return refused(
      'model_out_of_credit',
      "The model's account has no credit left",
      `${keeper} must add credit with the provider.`,
    );
  }
  if (status === 401 || status === 403 || (status === 400 && BAD_KEY.test(words))) {
    return refused(
      'model_key_refused',
      "The model's provider refused the key",
      `${keeper} must enter a valid key that may use this model.`,
    );
  }
  if (status === 429) {
    return {
      kind: 'rate_limited',
      code: 'model_rate_limited',
      cause: "The model's provider is limiting requests",
      fix: 'Try again later.',
    };
  }
  if (status === 413 || CONTEXT_FULL.test(words)) {
    return refused(
      'model_context_full',
      'The conversation is too long for the model',
      'Start a new conversation, or send less.',
    );
  }
  if (status >= 500 || status === 408) {
    return {
      kind: 'unavailable',
      code: 'model_unavailable',
      cause: "The model's provider had a fault",
      fix: 'Try again later.',
    };
  }
  if (status === 404 || status === 405 || status < 400) {
    return refused(
      'model_not_found',
      'The model was not found at its address',
      `${keeper} must check the model's name, and its address, which usually ends in /v1.`,
    );
  }
  return refused(
    'model_refused',
    "The model's provider refused the request",
    `${keeper} should check the model's provider and limits.`,
  );
}
