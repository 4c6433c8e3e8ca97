import { existsSync } from 'node:fs';
import { chown, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { conflict } from '#errors';
import { cacheDir, serviceUser } from '#toolchain';
import { DIE_WITH_PARENT, freePort, type Service, startServer } from './child.ts';

export interface PostgresOptions {
  prefix: string;
  folder: string;
  adminPassword: string;
  password: string;
  port?: number;
  /** Server settings, as `name=value`. */
  settings?: string[];
}

export interface Postgres extends Service {
  /** As the ordinary role that Roost uses, to which row-level security applies. */
  url: string;
  adminUrl: string;
}

export async function startPostgres(options: PostgresOptions): Promise<Postgres> {
  const { command, folder } = await asServiceUser(options.folder);
  if (!existsSync(join(options.folder, 'data'))) await initialise(options, command, folder);
  await removeStaleLock(join(options.folder, 'data/postmaster.pid'));

  const port = options.port ?? (await freePort());
  const settings = [
    'listen_addresses=127.0.0.1',
    'unix_socket_directories=',
    `port=${port}`,
    ...(options.settings ?? []),
  ];
  const service = await startServer(
    'Postgres',
    [
      ...command,
      join(options.prefix, 'bin/postgres'),
      '-D',
      join(folder, 'data'),
      ...settings.flatMap((s) => ['-c', s]),
    ],
    { ready: /ready to accept connections/ },
  );
  const adminUrl = `postgres://postgres:${options.adminPassword}@127.0.0.1:${port}/postgres`;
  await ensureDatabase(adminUrl, options.password);
  return { ...service, adminUrl, url: urlOf(options.password, port) };
}

/** After a crash, its pid can belong to another program, and Postgres would take that for a running server. */
async function removeStaleLock(file: string): Promise<void> {
  const read = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
  const program = await read(`/proc/${Number.parseInt(await read(file), 10)}/comm`);
  if (program && program !== 'postgres\n') await rm(file);
}

/** The address of a Postgres that another process has started on this folder. */
export async function findPostgres({ folder, password }: Omit<PostgresOptions, 'prefix'>): Promise<string> {
  const lock = await readFile(join(folder, 'data/postmaster.pid'), 'utf8').catch(() => {
    throw conflict(
      'data_in_use',
      'Roost is starting or stopping on this data folder.',
      'Try again in a moment.',
    );
  });
  return urlOf(password, Number(lock.split('\n')[3]));
}

const urlOf = (password: string, port: number): string =>
  `postgres://roost:${password}@127.0.0.1:${port}/roost`;

/**
 * Postgres refuses root, and the service user may be unable to enter the folder's parents.
 * So root mounts the folder somewhere open, for that process alone, and then drops its privileges.
 */
async function asServiceUser(folder: string): Promise<{ command: string[]; folder: string }> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const user = serviceUser();
  if (!user) return { command: DIE_WITH_PARENT, folder };

  const mountPoint = join(cacheDir(), 'postgres-mount');
  await mkdir(mountPoint, { recursive: true });
  await chown(folder, user.uid, user.gid);
  // initdb insists that its user has a name, which this one has only here.
  await writeFile(join(folder, 'passwd'), `postgres:x:${user.uid}:${user.gid}::/:/bin/false\n`);
  const script = 'mount --bind "$1" "$2" && mount --bind "$1/passwd" /etc/passwd && shift 2 && exec "$@"';
  const mount = ['unshare', '--mount', 'sh', '-c', script, 'sh', folder, mountPoint];
  const drop = [`--reuid=${user.uid}`, `--regid=${user.gid}`, '--clear-groups'];
  return { command: [...mount, ...DIE_WITH_PARENT, ...drop], folder: mountPoint };
}

/** Works in a folder of its own and renames it, so that an interrupted first start leaves nothing half made. */
async function initialise(options: PostgresOptions, command: string[], visibleFolder: string): Promise<void> {
  await rm(join(options.folder, 'new'), { recursive: true, force: true });
  const passwordFile = join(options.folder, 'password');
  await writeFile(passwordFile, options.adminPassword);
  const flags = [
    `--pgdata=${join(visibleFolder, 'new')}`,
    `--pwfile=${join(visibleFolder, 'password')}`,
    '--username=postgres',
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale-provider=builtin',
    '--builtin-locale=C.UTF-8',
  ];
  const initdb = await startServer('Postgres', [...command, join(options.prefix, 'bin/initdb'), ...flags], {
    ready: /Success/,
  });
  await initdb.exited;
  await rm(passwordFile);
  await rename(join(options.folder, 'new'), join(options.folder, 'data'));
}

async function ensureDatabase(adminUrl: string, password: string): Promise<void> {
  const admin = new pg.Client(adminUrl);
  await admin.connect();
  try {
    if (!(await admin.query("SELECT 1 FROM pg_roles WHERE rolname = 'roost'")).rowCount) {
      await admin.query(`CREATE ROLE roost LOGIN PASSWORD ${pg.escapeLiteral(password)}`);
    }
    if (!(await admin.query("SELECT 1 FROM pg_database WHERE datname = 'roost'")).rowCount) {
      await admin.query('CREATE DATABASE roost OWNER roost');
    }
  } finally {
    await admin.end();
  }
}
