import { setTimeout as sleep } from 'node:timers/promises';

export interface RetryDelays {
  firstMs: number;
  maxMs: number;
}

export const RETRY_DELAYS: RetryDelays = { firstMs: 500, maxMs: 60_000 };

/** Something that lasted this long worked, so its next failure starts again from the shortest delay. */
export const STABLE_MS = 30_000;

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Node fires a longer timer at once, which would turn a generous limit into none at all. */
export function toMs(seconds: number): number {
  return Math.min(seconds * 1000, LONGEST_TIMER_MS);
}

/** Doubles up to the cap, with jitter so that clients of one server do not come back together. */
export function retryDelay(failures: number, delays: RetryDelays): number {
  return Math.min(delays.maxMs, delays.firstMs * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Waits for the promise, but no longer than `ms`. Never rejects, and leaves no timer. */
export function settleWithin(ms: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const stopWaiting = (): void => {
      clearTimeout(timer);
      resolve();
    };
    promise.then(stopWaiting, stopWaiting);
  });
}

/** Resolves to false, early, if the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

/** Stops waiting when the signal aborts. The work itself carries on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
