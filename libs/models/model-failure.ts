import { type ErrorDetails, RoostError } from '#errors';
import { parseJson } from '#mcp-client';
import { causeOf } from './failure-causes.ts';
import type { Endpoint } from './model.ts';
import type { Piece } from './piece.ts';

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
/** Gemini puts it in the message, and not in a header. */
const WRITTEN_WAIT = /Please retry in (\d+(?:\.\d+)?)s/;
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
  const { error, message, detail, msg, metadata, 0: first } = body as Record<string, unknown>;
  // OpenRouter says only "Provider returned error", and adds that provider's own answer.
  const { raw } = (metadata ?? {}) as { raw?: unknown };
  const relayed = wordsIn(typeof raw === 'string' ? (parseJson(raw) ?? raw) : raw, depth + 1);
  return relayed || wordsIn(error ?? message ?? detail ?? msg ?? first, depth + 1);
}

/** OpenAI tells a spent budget from a rate limit by these, whatever its message says. */
function codesIn(body: unknown): string {
  const { type, code } = (body as Piece | null | undefined)?.error ?? {};
  return [type, code].filter((label) => typeof label === 'string').join(' ');
}

export function failureOf(
  endpoint: Endpoint,
  status: number,
  body: unknown,
  askedSeconds?: number,
): ModelFailure {
  const said = wordsIn(body);
  const written = WRITTEN_WAIT.exec(said)?.[1];
  const retryAfterSeconds = askedSeconds ?? (written ? Number(written) : undefined);
  const keeper = endpoint.source === 'own' ? 'A workspace admin' : 'The operator';
  const words = quote(said, endpoint.key);
  const { kind, code, cause, fix } = causeOf({
    status,
    words: `${words} ${codesIn(body)}`,
    asksToWait: retryAfterSeconds !== undefined,
  });
  const wait = retryAfterSeconds ? ` It asks for a wait of ${Math.ceil(retryAfterSeconds)} s.` : '';
  const message = `${cause} (HTTP ${status}${words && `: ${words}`}).${wait}`;
  return new ModelFailure({ kind, code, message, fix: fix(keeper), retryAfterSeconds }, { status, words });
}
