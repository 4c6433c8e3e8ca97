import { defaultExclude, defineConfig } from 'vitest/config';

const fromSource = { resolve: { conditions: ['roost-source'] } };

export default defineConfig({
  ssr: fromSource,
  // The global set-up runs in this one.
  environments: { __vitest__: fromSource },
  test: {
    // scripts/check-api.ts sets the variable.
    include: process.env.SCHEMATHESIS ? ['test/api.check.ts'] : ['{apps,libs,test}/**/*.test.ts'],
    // These have commands of their own, which .ci/run calls too.
    exclude: [
      ...defaultExclude,
      'test/containers/**',
      ...(process.env.FAULTS_BOTS ? [] : ['test/faults/**']),
      ...(process.env.EVERY_SCREEN ? [] : ['test/browser/!(story).test.ts']),
    ],
    globalSetup: ['test/support/global-setup.ts'],
    // Most tests wait on other processes, so there is one more worker than a small machine has cores.
    maxWorkers: 3,
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
  },
});
