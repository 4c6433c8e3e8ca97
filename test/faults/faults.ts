import { spawn } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { expect, vi } from 'vitest';
import { giveToSandboxUser } from '#sandbox';
import { serviceUser } from '#toolchain';
import { chance, plan, shuffled } from './plan.ts';
import type { Rig } from './rig.ts';

type Mend = () => unknown;

export interface Fault {
  name: string;
  /** A round strikes each part at most once, so one API and one worker are always left. */
  part: 'worker' | 'api' | 'valkey' | 'postgres' | 's3';
  /** What it returns is called only once every bot has recovered without that. */
  strike(rig: Rig, round: string): Promise<Mend | void>;
}

/** The one with the most bots, so that the fault always moves some. */
async function busiestWorker(rig: Rig) {
  const query = 'SELECT worker_id, count(*) FROM bot_leases GROUP BY 1 ORDER BY 2 DESC';
  const [{ worker_id }] = await vi.waitFor(() => rig.sql(query), plan.patiently);
  return Math.max(
    0,
    rig.world.workers.findIndex(({ ready }) => ready.workerId === worker_id),
  );
}

const someApi = (round: string) => Math.floor(chance(`api ${round}`) * 2);
const outage = (round: string) => delay(500 + chance(`outage ${round}`) * (plan.isLong ? 4500 : 1000));

function freeze({ pid }: { pid: number }): Mend {
  process.kill(pid, 'SIGSTOP');
  return () => process.kill(pid, 'SIGCONT');
}

/** From whichever API is alive. */
async function expectRefusal({ apis, visitor }: Rig) {
  const headers = { authorization: `Bearer ${visitor.token}` };
  const path = `/api/workspaces/${visitor.workspaceId}/bots`;
  const response = await Promise.any(apis.map(({ ready }) => fetch(ready.url + path, { headers })));
  expect(response.status).toBe(503);
  expect(await response.text()).toContain('"database_unavailable"');
}

export const FAULTS: Fault[] = [
  {
    name: 'worker killed',
    part: 'worker',
    async strike(rig) {
      const index = await busiestWorker(rig);
      await rig.world.kill(rig.world.workers[index]!);
      return () => rig.startWorker(index);
    },
  },
  {
    name: 'worker frozen',
    part: 'worker',
    strike: async (rig) => freeze(rig.world.workers[await busiestWorker(rig)]!),
  },
  {
    name: 'worker cut off',
    part: 'worker',
    // It still reaches the model and the MCP server, so only its own fence keeps it from acting.
    async strike(rig) {
      const network = rig.networks[await busiestWorker(rig)];
      for (const relay of network) relay.cut();
      return () => network.forEach((relay) => relay.mend());
    },
  },
  {
    name: 'worker disk erased',
    part: 'worker',
    async strike(rig) {
      const index = await busiestWorker(rig);
      await rig.world.kill(rig.world.workers[index]!);
      await rm(rig.world.workerFolder(index), { recursive: true, force: true, maxRetries: 20 });
      return () => rig.startWorker(index);
    },
  },
  {
    name: 'API killed',
    part: 'api',
    async strike(rig, round) {
      await rig.world.kill(rig.apis[someApi(round)]!);
      return () => rig.startApi(someApi(round));
    },
  },
  { name: 'API frozen', part: 'api', strike: async (rig, round) => freeze(rig.apis[someApi(round)]!) },
  {
    name: 'Valkey wiped',
    part: 'valkey',
    async strike(rig) {
      const client = new Redis(rig.valkey.url);
      await client.flushall();
      client.disconnect();
    },
  },
  {
    name: 'Valkey restarted',
    part: 'valkey',
    async strike(rig, round) {
      process.kill(rig.valkey.pid, 'SIGKILL');
      await Promise.all([rig.valkey.exited, outage(round)]);
      await rig.startValkey();
    },
  },
  {
    name: 'Postgres restarted',
    part: 'postgres',
    async strike(rig, round) {
      // It stops without a checkpoint, and so recovers as after a crash.
      process.kill(rig.postgres.pid, 'SIGQUIT');
      await Promise.all([rig.postgres.exited, outage(round)]);
      await expectRefusal(rig);
      // It finds a pid file too, whose number another of its user's processes has by now.
      const namesake = spawn('sleep', ['600'], serviceUser() ?? {});
      await writeFile(rig.pidFile, `${namesake.pid}\n`);
      await giveToSandboxUser(rig.pidFile);
      await rig.startPostgres().finally(() => namesake.kill());
    },
  },
  {
    name: 'S3 restarted',
    part: 's3',
    async strike(rig, round) {
      await Promise.all([rig.s3.kill(), outage(round)]);
      rig.s3.relaunch();
    },
  },
];

/** Every fault once, in as many rounds as a worker has faults. */
export function combinedRounds(name: string): Fault[][] {
  const rounds: Fault[][] = [[], [], [], []];
  const byPart = Map.groupBy(shuffled(FAULTS, name), ({ part }) => part);
  [...byPart.values()].flat().forEach((fault, index) => rounds[index % rounds.length]!.push(fault));
  return rounds;
}
