// `npm run test:containers`: builds the image, and runs this folder's tests beside a Docker engine.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { packagePath } from '#toolchain';
import {
  buildRoostImage,
  ensureBaseImage,
  ensureStandInImage,
  ROOST_IMAGE,
  STAND_IN_IMAGE,
} from './images.ts';
import { ensureEngine, ensureFromConda, ensureKubernetes, run, succeeds } from './programs.ts';

const vitest = ['run', '--config=test/containers/vitest.config.ts', '--exclude=**/package.test.ts'];

async function withRunningEngine(): Promise<void> {
  await run('docker', ['build', `--tag=${ROOST_IMAGE}`, packagePath()]);
  await run('vitest', vitest, { ROOST_IMAGE });
}

async function withOwnEngine(folder: string): Promise<void> {
  const [engine, compose] = [await ensureEngine(), await ensureFromConda('compose', ['docker-compose'])];
  const base = await ensureBaseImage();
  const archives = [await ensureStandInImage(base), join(folder, 'roost.tar')];
  await buildRoostImage(base, archives[1]!);

  const plugins = join(folder, 'client/cli-plugins');
  await run('install', ['-D', join(compose, 'bin/docker-compose'), join(plugins, 'docker-compose')]);
  const loadThenRun =
    'docker load --quiet --input="$1" && docker load --quiet --input="$2" && shift 2 && "$@"';
  await run(
    packagePath('test/containers/with-engine.sh'),
    [folder, 'sh', '-c', loadThenRun, 'sh', ...archives, 'vitest', ...vitest],
    {
      PATH: [`${engine}/usr/bin`, `${engine}/usr/sbin`, process.env.PATH, '/usr/sbin'].join(delimiter),
      DOCKER_CONFIG: join(folder, 'client'),
      TESTCONTAINERS_RYUK_DISABLED: 'true',
      ROOST_IMAGE,
      ...Object.fromEntries(
        ['POSTGRES', 'VALKEY', 'S3', 'CADDY'].map((name) => [`${name}_IMAGE`, STAND_IN_IMAGE]),
      ),
    },
  );
}

// Before the tests lose the network.
await ensureKubernetes();
const folder = await mkdtemp(join(tmpdir(), 'roost-engine-'));
// Ctrl-C ends the running step, and this process then cleans up.
process.on('SIGINT', () => {});
try {
  if (succeeds('docker', ['info'])) await withRunningEngine();
  else if (process.getuid?.() === 0) await withOwnEngine(folder);
  else
    throw new Error(
      'No Docker engine answers. Start one, or run this as root on Debian to get a private one.',
    );
} finally {
  await rm(folder, { recursive: true, force: true });
}
