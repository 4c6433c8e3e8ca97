// Lints and type-checks the glue that runs inside Hermes. With --fix it formats it first.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import {
  cacheDir,
  ensureAgentPrograms,
  ensureComponent,
  packagePath,
  runInstaller,
} from '../libs/toolchain/index.ts';

const TOOLS = ['ruff==0.17.8', 'mypy==2.5.0'];

const agent = await ensureAgentPrograms(console.error);
const python = join(agent, 'bin/python');
const tools = await ensureComponent(
  {
    name: 'python-checks',
    title: 'ruff and mypy',
    recipe: TOOLS,
    install: (folder) =>
      runInstaller(
        join(agent, 'bin/uv'),
        ['pip', 'install', '--python', python, '--target', folder, ...TOOLS],
        {
          UV_CACHE_DIR: join(cacheDir(), 'downloads', 'uv'),
          UV_LINK_MODE: 'copy',
        },
      ),
  },
  console.error,
);

const fix = process.argv.includes('--fix');
const checks = [
  ['ruff', 'check', ...(fix ? ['--fix'] : [])],
  ['ruff', 'format', ...(fix ? [] : ['--check'])],
  ['mypy', '.'],
];
for (const check of checks) {
  const { status } = spawnSync(python, ['-m', ...check], {
    cwd: packagePath('libs/hermes/glue'),
    env: { ...process.env, PYTHONPATH: tools },
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
