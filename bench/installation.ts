import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { type Api, createApi, createSessionApi, dataOf } from '#api-client';
import { freePort, readSecrets } from '#local-services';
import { cacheDir, packagePath } from '#toolchain';
import { type Env, start } from './child.ts';
import { procFile, withDescendants } from './measure.ts';
import { MODEL_NAME, startModel } from './model.ts';

export const ROOST = packagePath('bin/roost');
/** So that a benchmark that is killed leaves no Roost running. */
const DIE_WITH_PARENT = ['setpriv', '--pdeathsig', 'INT'];

export interface Installation extends AsyncDisposable {
  url: string;
  folder: string;
  modelUrl: string;
  /** As the operator, who also owns the workspace. */
  api: Api;
  token: string;
  account: { email: string; password: string };
  userId: string;
  workspaceId: string;
  /** From the command to the line that says it is ready. */
  startMs: number;
  pid: number;
  pidOf(role: 'api' | 'worker'): number;
  /** As the superuser. Only for filling tables quickly, never for what is timed. */
  sql: (text: string) => Promise<unknown>;
}

export async function scratchFolder(): Promise<{ path: string } & AsyncDisposable> {
  const path = await mkdtemp(join(tmpdir(), 'roost-bench-'));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true, maxRetries: 5 }) };
}

export async function roostUp(
  folder: string,
  env: Env,
): Promise<{ url: string; pid: number; startMs: number; output: string } & AsyncDisposable> {
  const port = await freePort();
  const started = performance.now();
  const up = start([...DIE_WITH_PARENT, ROOST, 'up', '--data', folder, '--port', String(port)], {
    HOME: folder,
    ROOST_CACHE_DIR: cacheDir(),
    ROOST_REGISTRY_URL: 'off',
    ROOST_SSH_PORT: '0',
    ...env,
  });
  await up.until('Roost was ready', () => up.output().includes('Roost is ready at'));
  return {
    ...up,
    url: `http://127.0.0.1:${port}`,
    startMs: performance.now() - started,
    output: up.output(),
  };
}

/** `roost up` with its defaults, so Postgres flushes to disk and sandboxes, policies and the activity log are on. */
export async function install(env: Env = {}): Promise<Installation> {
  await using stack = new AsyncDisposableStack();
  const { path: folder } = stack.use(await scratchFolder());
  const model = stack.use(await startModel());
  const up = stack.use(
    await roostUp(folder, { ROOST_MODEL_URL: model.url, ROOST_MODEL: MODEL_NAME, ...env }),
  );

  const browser = createSessionApi(up.url);
  const account = { name: 'operator', email: 'operator@example.com', password: crypto.randomUUID() };
  const body = { ...account, token: /setup#(\S+)/.exec(up.output)?.[1] ?? '' };
  const { user, workspaces } = await dataOf(browser.POST('/api/auth/setup', { body }));
  const { token } = await dataOf(browser.POST('/api/me/tokens', { body: { name: 'Benchmark' } }));
  const admin = stack.adopt(await adminPool(folder), (pool) => pool.end());
  const owned = stack.move();
  return {
    url: up.url,
    folder,
    modelUrl: model.url,
    api: createApi({ baseUrl: up.url, token }),
    token,
    account: { email: account.email, password: account.password },
    userId: user.id,
    workspaceId: workspaces[0]!.id,
    startMs: up.startMs,
    pid: up.pid,
    pidOf: (role) =>
      withDescendants(up.pid).find((pid) => procFile(pid, 'cmdline').includes(`server/${role}.js`))!,
    sql: (text) => admin.query(text),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

async function adminPool(folder: string): Promise<pg.Pool> {
  const port = Number((await readFile(join(folder, 'postgres/data/postmaster.pid'), 'utf8')).split('\n')[3]);
  const password = (await readSecrets(folder))?.postgresAdminPassword;
  return new pg.Pool({ host: '127.0.0.1', port, user: 'postgres', password, database: 'roost', max: 1 });
}
