// Checks the API against its OpenAPI document with schemathesis, by running test/api.check.ts.
// `node scripts/check-api.ts 25` tries 25 examples of each operation.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cacheDir, ensureComponent, ensureToolchain, runInstaller } from '#toolchain';

const SCHEMATHESIS = 'schemathesis>=4,<5';

const { agent } = await ensureToolchain(console.error);
const installed = await ensureComponent(
  {
    name: 'schemathesis',
    title: 'schemathesis',
    recipe: [SCHEMATHESIS, agent],
    async install(folder) {
      const uv = (...args: string[]): Promise<void> =>
        runInstaller(join(agent, 'bin/uv'), args, {
          UV_CACHE_DIR: join(cacheDir(), 'downloads', 'uv'),
          UV_LINK_MODE: 'copy',
        });
      await uv('venv', '--python', join(agent, 'bin/python'), folder);
      await uv('pip', 'install', '--python', join(folder, 'bin/python'), SCHEMATHESIS);
    },
  },
  console.error,
);

// Generated input holds addresses, and operators' routes accept private ones. So the world gets a network of its own.
const onlyLoopback = ['--unshare-net', '--die-with-parent', '--dev-bind', '/', '/'];
const { status } = spawnSync(
  join(agent, 'bin/bwrap'),
  [...onlyLoopback, process.execPath, 'node_modules/vitest/vitest.mjs', 'run'],
  {
    stdio: 'inherit',
    env: {
      ...process.env,
      SCHEMATHESIS: join(installed, 'bin/schemathesis'),
      EXAMPLES: process.argv[2] ?? '10',
    },
  },
);
process.exitCode = status ?? 1;
