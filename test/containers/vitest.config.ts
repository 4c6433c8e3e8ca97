import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

// These tests run Roost as it is shipped, so they need no Postgres of their own and more time.
export default defineConfig({
  ...usual,
  test: {
    include: ['test/containers/*.test.ts'],
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 180_000, interval: 250 } },
  },
});
