import { vi } from 'vitest';

/** Retries a check until it passes. Unlike the global `expect.poll`, it works in `beforeAll` and in concurrent tests. */
export const eventually = (check: () => unknown, interval = 50) =>
  vi.waitFor(check, { timeout: 45_000, interval });
