import { type ErrorKind, messageOf, RoostError } from '#errors';

export const STAGES = [
  'configuration',
  'reach',
  'tls',
  'preflight',
  'sign-in',
  'handshake',
  'tools',
] as const;
export type Stage = (typeof STAGES)[number];

/** `not_run` is a promise: sending the call again cannot repeat a side effect. */
export type Outcome = 'not_run' | 'unknown';

export interface Problem {
  code: string;
  message: string;
  fix: string;
  stage: Stage;
  kind?: ErrorKind;
  outcome?: Outcome;
  /** The HTTP status, if the server answered with one. */
  status?: number;
  /** The session is no longer usable, and a new one may be. */
  endsSession?: boolean;
  retryAfterSeconds?: number;
}

/** Every failure of this library. It keeps no `cause`, which could carry a credential into a log. */
export class ConnectionError extends RoostError {
  override readonly name: string = 'ConnectionError';
  readonly stage: Stage;
  readonly outcome: Outcome;
  readonly status: number | undefined;
  readonly endsSession: boolean;

  constructor(problem: Problem) {
    super({ ...problem, kind: problem.kind ?? 'unavailable' });
    this.stage = problem.stage;
    this.outcome = problem.outcome ?? 'not_run';
    this.status = problem.status;
    this.endsSession = problem.endsSession ?? false;
  }

  with(changes: Partial<Problem>): ConnectionError {
    const { code, message, fix, stage, kind, outcome, status, endsSession, retryAfterSeconds } = this;
    const problem = { code, message, fix, stage, kind, outcome, status, endsSession, retryAfterSeconds };
    return new ConnectionError({ ...problem, ...changes });
  }
}

/** A port's `RoostError` keeps its code, message and fix. */
export function asConnectionError(
  error: unknown,
  stage: Stage,
  redact: (text: string) => string,
): ConnectionError {
  if (error instanceof ConnectionError) return error;
  if (error instanceof RoostError) {
    const { kind, code, fix, retryAfterSeconds } = error;
    return new ConnectionError({ kind, code, message: redact(error.message), fix, retryAfterSeconds, stage });
  }
  return new ConnectionError({
    code: 'connection_failed',
    message: `The connection failed: ${redact(messageOf(error)).slice(0, 500)}`,
    fix: 'Check that this is a working MCP server, and look at its own log.',
    stage,
  });
}

export function badEntry(message: string, fix: string): ConnectionError {
  return new ConnectionError({
    kind: 'invalid',
    code: 'invalid_entry',
    message,
    fix,
    stage: 'configuration',
  });
}

export function missingPort(what: string): ConnectionError {
  return badEntry(`${what} cannot be used here.`, 'Connect to this server in another way.');
}

export function pastLimit(what: string, stage: Stage): ConnectionError {
  return new ConnectionError({
    kind: 'too_large',
    code: 'limit_exceeded',
    message: `The server sent ${what}, which is past the limit.`,
    fix: 'Ask for less at a time, or report it to the makers of the server.',
    stage,
  });
}

export function closed(): ConnectionError {
  return new ConnectionError({
    code: 'connection_closed',
    message: 'The connection was closed.',
    fix: 'Check that it still exists and is switched on.',
    stage: 'handshake',
  });
}

export function cancelled(): ConnectionError {
  return new ConnectionError({
    code: 'cancelled',
    message: 'The call was cancelled.',
    fix: 'Call the tool again if it is still needed.',
    stage: 'tools',
  });
}

export function badReply(what: string): ConnectionError {
  return new ConnectionError({
    code: 'bad_reply',
    message: `The server ${what}.`,
    fix: 'Check that this is an MCP server, and look at its own log.',
    stage: 'handshake',
    outcome: 'unknown',
  });
}
