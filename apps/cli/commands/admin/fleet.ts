import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { pickOne } from '../../lookup.ts';
import { formatTime, type JsonOption, print, printJson, printList, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { subcommand } from './subcommand.ts';

export function registerFleet(admin: Command): void {
  subcommand(admin, 'workers', 'List the workers').action(listWorkers);
  subcommand(admin, 'drain <worker>', 'Have a worker finish its runs and hand its bots over').action(
    drain(true),
  );
  subcommand(admin, 'undrain <worker>', 'Let a drained worker take work again').action(drain(false));
  subcommand(admin, 'queues', 'Show how much work waits').action(showQueues);
  const jobs = admin.command('jobs').description('Deal with failed jobs');
  subcommand(jobs, 'list', 'List them').action(listJobs);
  subcommand(jobs, 'retry <id>', 'Run one again').action(retryJob);
  subcommand(jobs, 'discard <id>', 'Forget one').action(discardJob);
}

async function listWorkers(options: JsonOption): Promise<void> {
  const { items } = await dataOf((await loadAccount()).api.GET('/api/admin/workers'));
  printList(
    options,
    items,
    {
      host: ({ host }) => host,
      state: ({ state }) => state,
      bots: ({ heldBots }) => String(heldBots),
      waiting: ({ waitingRuns }) => String(waitingRuns),
      'free MB': ({ freeMegabytes }) => String(freeMegabytes),
      id: ({ id }) => id,
    },
    'No worker has run in the last day.',
  );
}

function drain(draining: boolean): (typed: string, options: JsonOption) => Promise<void> {
  return async (typed, options) => {
    const { api } = await loadAccount();
    const { items } = await dataOf(api.GET('/api/admin/workers'));
    const { id } = pickOne(items, typed, {
      noun: 'worker',
      command: 'roost admin workers',
      nameOf: ({ host }) => host,
    });
    await api.PATCH('/api/admin/workers/{workerId}', {
      params: { path: { workerId: id } },
      body: { draining },
    });
    printResult(
      options,
      { id, draining },
      draining ? 'It can be stopped once `roost admin workers` shows it as drained.' : 'It takes work again.',
    );
  };
}

async function showQueues(options: JsonOption): Promise<void> {
  const queues = await dataOf((await loadAccount()).api.GET('/api/admin/queues'));
  if (options.json) return printJson(queues);
  const { running, waiting, overQuota } = queues.runs;
  print(`Runs: ${running} in progress, ${waiting} waiting for a worker, ${overQuota} waiting for a quota.\n`);
  printList(
    options,
    queues.items,
    {
      queue: (queue) => queue.name,
      waiting: (queue) => String(queue.waiting),
      active: (queue) => String(queue.active),
      delayed: (queue) => String(queue.delayed),
      failed: (queue) => String(queue.failed),
    },
    'There are no queues.',
  );
}

async function listJobs(options: JsonOption): Promise<void> {
  const { items } = await dataOf((await loadAccount()).api.GET('/api/admin/failed-jobs'));
  printList(
    options,
    items,
    {
      id: ({ id }) => id,
      job: ({ name }) => name,
      failed: ({ failedAt }) => formatTime(failedAt),
      reason: ({ reason }) => reason,
    },
    'No job has failed.',
  );
}

async function retryJob(id: string, options: JsonOption): Promise<void> {
  await (
    await loadAccount()
  ).api.POST('/api/admin/failed-jobs/{jobId}/retry', { params: { path: { jobId: id } } });
  printResult(options, { id }, 'The job is queued again.');
}

async function discardJob(id: string, options: JsonOption): Promise<void> {
  await (
    await loadAccount()
  ).api.DELETE('/api/admin/failed-jobs/{jobId}', { params: { path: { jobId: id } } });
  printResult(options, { id }, 'The job is discarded.');
}
