import { setTimeout as delay } from 'node:timers/promises';

/** In case an alert is lost. */
const RECHECK_MS = 10_000;

interface Wait<T> {
  /** Resolves, with the way to stop, once no later change can be missed. */
  subscribe(alert: () => void): Promise<() => void>;
  read(): Promise<T>;
  isReady(value: T): boolean;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Reads once for each alert, until the value is ready or the time is up. Gives the last value either way. */
export async function waitUntil<T>(wait: Wait<T>): Promise<T> {
  const deadline = performance.now() + wait.timeoutMs;
  let alerted = new AbortController();
  const unsubscribe = await wait.subscribe(() => alerted.abort());
  try {
    for (;;) {
      wait.signal.throwIfAborted();
      alerted = new AbortController();
      const value = await wait.read();
      const left = deadline - performance.now();
      if (wait.isReady(value) || left <= 0) return value;
      const signal = AbortSignal.any([alerted.signal, wait.signal]);
      await delay(Math.min(left, RECHECK_MS), undefined, { signal }).catch(() => {});
    }
  } finally {
    unsubscribe();
  }
}
