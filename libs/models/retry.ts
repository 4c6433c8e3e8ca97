import { RoostError } from '#errors';

const MAX_ATTEMPTS = 4;
const MAX_WAIT_MS = 60_000;
const FIRST_WAIT_MS = 500;

/** How long to wait after a failed attempt, counted from 1. Undefined means giving up: a retry never comes early. */
export function retryWait(error: unknown, attempt: number): number | undefined {
  const passing =
    error instanceof RoostError && (error.kind === 'unavailable' || error.kind === 'rate_limited');
  if (!passing || attempt >= MAX_ATTEMPTS) return undefined;
  if (error.retryAfterSeconds === undefined)
    return FIRST_WAIT_MS * 2 ** (attempt - 1) * (1 + Math.random() / 2);
  const asked = error.retryAfterSeconds * 1000;
  return asked <= MAX_WAIT_MS ? asked : undefined;
}
