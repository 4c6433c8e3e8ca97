// Builds the images where none can be pulled, as archives for `docker load`.
import { readFileSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureAgentPrograms, ensureComponent, packagePath } from '#toolchain';
import { ensureFromConda, run } from './programs.ts';

export const ROOST_IMAGE = 'roost:test';
export const STAND_IN_IMAGE = 'roost-stand-in:test';
const SERVERS = ['postgresql=18', 'valkey-server=9', 'seaweedfs=4', 'caddy=2'];
const standIns = (...path: string[]): string => packagePath('test/containers/stand-ins', ...path);

/** Needs no engine, and leaves no mount or layer behind. */
async function build(context: string, tag: string, archive: string, args: string[]): Promise<void> {
  const storage = await mkdtemp(join(tmpdir(), 'roost-layers-'));
  const buildah = [
    'buildah',
    '--storage-driver=overlay',
    `--root=${storage}/root`,
    `--runroot=${storage}/run`,
  ];
  const apart = ['--mount', '--pid', '--kill-child', '--mount-proc'];
  const bud = ['bud', '--isolation=chroot', '--format=docker', '--disable-compression', ...args];
  try {
    await run('unshare', [...apart, ...buildah, ...bud, `--tag=docker-archive:${archive}:${tag}`, context]);
  } finally {
    await rm(storage, { recursive: true, force: true });
  }
}

/** Stands in for Node's image: Debian, Node and npm, with this machine's package sources and authorities. */
export async function ensureBaseImage(): Promise<string> {
  const agent = await ensureAgentPrograms(console.error);
  const authorities = '/etc/ssl/certs/ca-certificates.crt';
  const recipe = [process.version, ...[standIns('base.Dockerfile'), authorities].map(read)];
  async function install(folder: string): Promise<void> {
    const root = join(folder, 'context/root');
    await mkdir(root, { recursive: true });
    await run('unshare', [
      '--mount',
      'sh',
      '-c',
      'debootstrap --variant=minbase bookworm "$0" >/dev/null',
      root,
    ]);
    await rm(join(root, 'var/cache/apt/archives'), { recursive: true });
    await cp(process.execPath, join(root, 'usr/local/bin/node'));
    await cp(join(agent, 'lib/node_modules/npm'), join(root, 'usr/local/lib/node_modules/npm'), {
      recursive: true,
      verbatimSymlinks: true,
    });
    await cp(authorities, join(root, 'etc/machine-authorities.pem'));
    const file = `--file=${standIns('base.Dockerfile')}`;
    await build(join(folder, 'context'), 'roost-base:test', join(folder, 'image.tar'), [file]);
    await rm(join(folder, 'context'), { recursive: true });
  }
  const component = { name: 'base-image', title: 'a base image', recipe, install };
  return join(await ensureComponent(component, console.error), 'image.tar');
}

/** One image stands in for those of Postgres, Valkey, SeaweedFS and Caddy, with the same programs. */
export async function ensureStandInImage(base: string): Promise<string> {
  const servers = await ensureFromConda('stand-in-servers', SERVERS);
  const files = ['servers.Dockerfile', 'postgres-entrypoint'].map((name) => read(standIns(name)));
  async function install(folder: string): Promise<void> {
    const context = join(folder, 'context');
    await cp(standIns(), context, { recursive: true });
    await run('cp', ['--archive', '--link', servers, join(context, 'servers')]);
    await build(context, STAND_IN_IMAGE, join(folder, 'image.tar'), [
      `--file=${join(context, 'servers.Dockerfile')}`,
      `--build-arg=BASE=docker-archive:${base}`,
      `--build-arg=PREFIX=${servers}`,
    ]);
    await rm(context, { recursive: true });
  }
  const component = {
    name: 'stand-in-image',
    title: 'an image of servers',
    recipe: [base, servers, ...files],
  };
  return join(await ensureComponent({ ...component, install }, console.error), 'image.tar');
}

export function buildRoostImage(base: string, archive: string): Promise<void> {
  return build(packagePath(), ROOST_IMAGE, archive, [`--build-arg=NODE_IMAGE=docker-archive:${base}`]);
}

const read = (file: string): string => readFileSync(file, 'utf8');
