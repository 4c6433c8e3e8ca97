import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { DockerComposeEnvironment, Wait } from 'testcontainers';
import { freePort } from '#local-services';
import { packagePath } from '#toolchain';

const FILES = ['docker-compose.yml', 'test/containers/compose.test.yml'];

interface Invocation {
  input?: string;
  env?: Record<string, string>;
}

/** The real docker-compose.yml with HTTPS, in a folder of its own with its own `.env`. */
export async function startStack(reachable: string[]) {
  const folder = await mkdtemp(join(tmpdir(), 'roost-compose-'));
  for (const path of [...FILES, 'deploy'])
    await cp(packagePath(path), join(folder, path), { recursive: true });
  await symlink(packagePath('bin'), join(folder, 'bin'));
  const sockets = join(folder, 'sockets');
  await mkdir(sockets);
  const relays = await Promise.all(reachable.map((url) => relay(sockets, new URL(url).port)));

  const ports = { api: await freePort(), ssh: await freePort(), https: await freePort() };
  const url = `http://127.0.0.1:${ports.api}`;
  const project = `roost-test-${randomBytes(4).toString('hex')}`;
  const settings = {
    COMPOSE_PROJECT_NAME: project,
    COMPOSE_FILE: FILES.join(':'),
    COMPOSE_PROFILES: 'https',
    ROOST_DOMAIN: 'localhost',
    ROOST_HTTP_ADDRESS: `127.0.0.1:${await freePort()}`,
    ROOST_HTTPS_ADDRESS: `127.0.0.1:${ports.https}`,
    ROOST_PUBLIC_URL: url,
    ROOST_PORT: ports.api,
    ROOST_SSH_PORT: ports.ssh,
    SOCKETS: sockets,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  await writeFile(join(folder, '.env'), lines.join(''));

  async function run(program: string, args: string[], { input = '', env = {} }: Invocation = {}) {
    const running = promisify(execFile)(program, args, {
      cwd: folder,
      env: { ...process.env, ...env },
      maxBuffer: 2 ** 26,
    });
    running.child.stdin!.on('error', () => {}).end(input);
    return (await running).stdout;
  }
  const compose = (...args: string[]) => run('docker', ['compose', ...args]);
  const containersOf = async (...services: string[]) =>
    (await compose('ps', '--quiet', ...services)).trim().split('\n');
  const upWithTwoWorkers = () =>
    new DockerComposeEnvironment(folder, FILES)
      .withProjectName(project)
      .withClientOptions({ commandOptions: ['--scale=worker=2', '--wait'] })
      .withDefaultWaitStrategy(Wait.forSuccessfulCommand('true'))
      .withStartupTimeout(300_000)
      .up();

  return {
    url,
    folder,
    ports,
    run,
    compose,
    containersOf,
    upWithTwoWorkers,
    /** As typed into a shell in the clone. */
    shell: (script: string, invocation?: Invocation) => run('bash', ['-ec', script], invocation),
    async close() {
      await compose('down', '--volumes', '--timeout=5');
      for (const server of relays) server.close();
      await rm(folder, { recursive: true });
    },
  };
}

async function relay(folder: string, port: string) {
  const server = createServer((socket) => {
    pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(join(folder, port)), 'listening');
  await chmod(join(folder, port), 0o666);
  return server;
}
