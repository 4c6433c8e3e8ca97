import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, startPostgres, startValkey } from '#local-services';
import { startRelay } from '#test/relay';
import { startS3 } from '#test/s3';
import { steadyPort } from '#test/steady-port';
import { startWorld } from '#test/world';
import { ensureServicePrograms } from '#toolchain';
import { plan } from './plan.ts';

const secret = () => randomBytes(16).toString('hex');

/** Two APIs and two workers on a Postgres, a Valkey and an S3 store of their own, any of which can be started again. */
export async function startRig() {
  const prefix = await ensureServicePrograms(console.error);
  const folder = await mkdtemp(join(tmpdir(), 'roost-faults-'));
  const postgresOptions = {
    prefix,
    folder,
    adminPassword: secret(),
    password: secret(),
    port: await steadyPort(),
    settings: plan.isLong ? [] : ['fsync=off'],
  };
  const valkeyOptions = { prefix, password: secret(), port: await steadyPort() };
  const [postgres, valkey, s3] = await Promise.all([
    startPostgres(postgresOptions),
    startValkey(valkeyOptions),
    startS3(),
  ]);
  const world = await startWorld({
    workers: 0,
    expectsErrors: true,
    env: {
      ...s3.env,
      ROOST_DATABASE_URL: postgres.url,
      ROOST_VALKEY_URL: valkey.url,
      ROOST_LEASE_SECONDS: String(plan.leaseSeconds),
      ROOST_APPROVAL_HOLD_SECONDS: '1',
    },
  });
  const admin = new pg.Pool({ connectionString: new URL('roost', postgres.adminUrl).href, max: 2 }).on(
    'error',
    () => {},
  );

  const startNetwork = () => Promise.all([postgres.url, valkey.url, s3.env.ROOST_S3_URL].map(startRelay));
  const networks = [await startNetwork(), await startNetwork()];

  const rig = {
    /** Each worker's ways to Postgres, Valkey and the store. */
    networks,
    world,
    visitor: await world.signUp('visitor'),
    postgres,
    pidFile: join(folder, 'data/postmaster.pid'),
    valkey,
    s3,
    apis: [world.api],
    /** The identities that each worker has had, by the name under which it connects to Postgres. */
    workerIds: new Map<string, Set<string>>(),
    sql: async (text: string) => (await admin.query(text)).rows,
    startPostgres: async () => (rig.postgres = await startPostgres(postgresOptions)),
    startValkey: async () => (rig.valkey = await startValkey(valkeyOptions)),
    async startApi(index: number) {
      const first = world.api;
      rig.apis[index] = await world.startApi({ ROOST_PORT: String(await freePort()) });
      world.api = first;
    },
    async startWorker(index: number) {
      const name = `worker-${index}`;
      const [toPostgres, toValkey, toStore] = networks[index];
      const { ready } = await world.startWorker(index, {
        ROOST_DATABASE_URL: `${toPostgres.url}?application_name=${name}`,
        ROOST_VALKEY_URL: toValkey.url,
        ROOST_S3_URL: toStore.url,
      });
      rig.workerIds.set(name, (rig.workerIds.get(name) ?? new Set<string>()).add(ready.workerId!));
    },
    async close() {
      await Promise.all(
        [...rig.apis, ...world.workers].map((running) => world.kill(running).catch(() => {})),
      );
      for (const relay of networks.flat()) relay.close();
      await Promise.all([world.close(), admin.end()]);
      await Promise.all([rig.postgres.stop(), rig.valkey.stop(), s3.close()]);
      await rm(folder, { recursive: true, force: true });
    },
  };
  await Promise.all([rig.startApi(1), rig.startWorker(0), rig.startWorker(1)]);
  return rig;
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
