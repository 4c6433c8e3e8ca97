export const STATUS_OF_KIND = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  rate_limited: 429,
  unavailable: 503,
} as const;

/** What went wrong. Only `unavailable` and `rate_limited` are worth a retry. */
export type ErrorKind = keyof typeof STATUS_OF_KIND;

export interface ErrorDetails {
  kind: ErrorKind;
  /** Stable and in snake_case: programs match on it. */
  code: string;
  message: string;
  /** What the reader can do about it. */
  fix: string;
  retryAfterSeconds?: number;
  cause?: unknown;
}

/** An error that is safe to show: the web workspace and the CLI print its message and its fix. */
export class RoostError extends Error {
  override readonly name: string = 'RoostError';
  readonly kind: ErrorKind;
  readonly code: string;
  readonly fix: string;
  readonly retryAfterSeconds: number | undefined;

  constructor(details: ErrorDetails) {
    super(details.message, { cause: details.cause });
    this.kind = details.kind;
    this.code = details.code;
    this.fix = details.fix;
    this.retryAfterSeconds = details.retryAfterSeconds;
  }
}

/** Also the answer for something that exists but is not the caller's to see. */
export function notFound(what: string): RoostError {
  return new RoostError({
    kind: 'not_found',
    code: 'not_found',
    message: `That ${what} was not found.`,
    fix: 'Check the address, or ask its owner to share it with you.',
  });
}

export function invalid(code: string, message: string, fix: string): RoostError {
  return new RoostError({ kind: 'invalid', code, message, fix });
}

export function conflict(code: string, message: string, fix: string): RoostError {
  return new RoostError({ kind: 'conflict', code, message, fix });
}

export function forbidden(code: string, message: string, fix: string): RoostError {
  return new RoostError({ kind: 'forbidden', code, message, fix });
}

export function tooLarge(code: string, message: string, fix: string): RoostError {
  return new RoostError({ kind: 'too_large', code, message, fix });
}

export function unavailable(code: string, message: string, fix: string, cause?: unknown): RoostError {
  return new RoostError({ kind: 'unavailable', code, message, fix, cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Reads a Retry-After header, which holds either seconds or a date. */
export function secondsToWait(retryAfter: string | null | undefined): number | undefined {
  if (!retryAfter) return undefined;
  const isNumber = /^[\d.]+$/.test(retryAfter);
  const seconds = isNumber ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return Number.isFinite(seconds) ? Math.max(0, Math.ceil(seconds)) : undefined;
}
