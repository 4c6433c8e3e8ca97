import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import pg from 'pg';
import { inject } from 'vitest';
import { freePort, type RoostProcess, startRole, startValkey } from '#local-services';
import { ensureServicePrograms } from '#toolchain';
// Not through `#db`, which would load Nest and Prisma into every test file.
import { migrate } from '../../libs/db/migrate.ts';

export interface ClusterOptions {
  env?: Record<string, string>;
  /** One by default. Tests that wake no bot start faster with none. */
  workers?: number;
  /** Keeps logged errors off the terminal, for a test that causes them. */
  expectsErrors?: boolean;
}

/** The built API and workers as real processes, on a fresh database and their own Valkey. */
export async function startCluster({
  env: extraEnv = {},
  workers: workerCount = 1,
  expectsErrors,
}: ClusterOptions = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'roost-world-'));
  const prefix = await ensureServicePrograms(console.error);
  const [database, valkey] = await Promise.all([
    migratedTemplate().then(createDatabase),
    startValkey({ prefix, password: randomBytes(16).toString('hex') }),
  ]);
  const port = await freePort();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^ROOST_(?!CACHE_DIR)|_PROXY$/i.test(name),
  );
  const env: Record<string, string | undefined> = {
    ...Object.fromEntries(inherited),
    ROOST_DATABASE_URL: database.url,
    ROOST_VALKEY_URL: valkey.url,
    ROOST_MASTER_KEY: randomBytes(32).toString('base64'),
    ROOST_DATA_DIR: folder,
    ROOST_OBJECT_DIR: join(folder, 'objects'),
    ROOST_PORT: String(port),
    ROOST_SIGNUP: 'open',
    // Everyone in a test comes from 127.0.0.1.
    ROOST_ATTEMPTS_PER_ADDRESS: '100000',
    ROOST_REGISTRY_URL: 'off',
    ROOST_CHROMIUM: 'none',
    ROOST_SSH_PORT: '0',
    ...extraEnv,
  };

  let logged = '';
  const log = new PassThrough().setMaxListeners(0).on('data', (chunk) => {
    logged += chunk;
    if (process.env.SHOW_LOG || (!expectsErrors && /"level":50/.test(chunk))) process.stderr.write(chunk);
  });
  const processes: RoostProcess[] = [];
  const start = async (role: 'api' | 'worker', more: Record<string, string> = {}) => {
    const started = await startRole(role, { ...env, ...more }, log);
    processes.push(started);
    return started;
  };
  const workerFolder = (index: number) => join(folder, `worker-${index}`);

  const cluster = {
    url: `http://127.0.0.1:${port}`,
    folder,
    env,
    api: undefined as unknown as RoostProcess,
    workers: [] as RoostProcess[],
    workerFolder,
    /** Everything that the processes have logged. Set SHOW_LOG=1 to watch it. */
    log: () => logged,
    /** As the superuser, so past row-level security. */
    sql: async (text: string, values?: unknown[]) => (await database.admin.query(text, values)).rows,
    startApi: async (more?: Record<string, string>) => (cluster.api = await start('api', more)),
    startWorker: async (index = 0, more: Record<string, string> = {}) =>
      (cluster.workers[index] = await start('worker', { ROOST_DATA_DIR: workerFolder(index), ...more })),
    async kill(target: RoostProcess) {
      process.kill(target.pid, 'SIGKILL');
      await target.exited;
    },
    async restart() {
      await Promise.all(processes.map((running) => running.stop()));
      await startAll();
    },
    async close() {
      await Promise.all(processes.map((running) => running.stop()));
      await Promise.all([valkey.stop(), database.drop()]);
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  const startAll = () =>
    Promise.all([
      cluster.startApi(),
      ...Array.from({ length: workerCount }, (_, index) => cluster.startWorker(index)),
    ]);
  await startAll();
  return cluster;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** The first world of a run migrates it, and the others copy it. */
async function migratedTemplate() {
  const { url, adminUrl } = inject('postgres');
  const name = 'migrated';
  const server = new pg.Client(adminUrl);
  await server.connect();
  try {
    await server.query('SELECT pg_advisory_lock(1)');
    const { rows } = await server.query('SELECT datistemplate FROM pg_database WHERE datname = $1', [name]);
    if (rows.length === 0) await server.query(`CREATE DATABASE ${name} OWNER roost`);
    if (!rows[0]?.datistemplate) {
      await migrate(new URL(name, url).href);
      await server.query(`ALTER DATABASE ${name} IS_TEMPLATE true ALLOW_CONNECTIONS false`);
    }
    return name;
  } finally {
    await server.end();
  }
}

/** Empty, unless it copies a template. */
export async function createDatabase(template = 'template1') {
  const { url, adminUrl } = inject('postgres');
  const name = `test_${randomBytes(8).toString('hex')}`;
  const server = new pg.Pool({ connectionString: adminUrl, max: 1 });
  await server.query(`CREATE DATABASE ${name} OWNER roost TEMPLATE ${template}`);
  const admin = new pg.Pool({ connectionString: new URL(name, adminUrl).href, max: 2 }).on('error', () => {});
  return {
    url: new URL(name, url).href,
    admin,
    async drop() {
      await admin.end();
      await server.query(`DROP DATABASE ${name} WITH (FORCE)`);
      await server.end();
    },
  };
}
