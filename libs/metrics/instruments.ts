import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export const registry = new Registry();

const registers = [registry];
const QUICK = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30];
const SLOW = [0.1, 0.5, 1, 5, 15, 60, 300, 1800];

function counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
  return new Counter({ name: `roost_${name}_total`, help, labelNames, registers });
}

function gauge<Label extends string>(name: string, help: string, ...labelNames: Label[]): Gauge<Label> {
  return new Gauge({ name: `roost_${name}`, help, labelNames, registers });
}

function timer<Label extends string>(
  name: string,
  help: string,
  buckets: number[],
  ...labelNames: Label[]
): Histogram<Label> {
  return new Histogram({ name: `roost_${name}_seconds`, help, buckets, labelNames, registers });
}

/** Every metric of Roost's. A label takes only values that the code fixes: never an id, a name or other text of a customer's. */
export const metrics = {
  // The installation: every process reports the same, so aggregate with `max`.
  runsWaiting: gauge('runs_waiting', 'Runs that another worker could start now.'),
  runsRunning: gauge('runs_running', 'Runs in progress.'),
  runsOverQuota: gauge('runs_over_quota', "Runs that wait for their workspace's quota."),
  workers: gauge('workers', 'Workers by state.', 'state'),
  failedJobs: gauge('jobs_failed', 'Failed jobs that are kept for a retry.'),
  capUsed: gauge('installation_cap_used_ratio', "The share of the installation's cap that is spent.", 'unit'),
  // One process.
  dependencyUp: gauge('dependency_up', 'Whether Postgres and Valkey answer this process.', 'dependency'),
  requests: timer(
    'http_request',
    'API requests, apart from event streams.',
    QUICK,
    'method',
    'route',
    'status',
  ),
  quotaRefusals: counter('quota_refusals', 'Requests that a quota refused.', 'quota'),
  runsEnded: counter('runs_ended', 'Runs by their final status.', 'status'),
  runWait: timer('run_wait', 'From a message to the start of its run.', SLOW),
  wakes: timer('wake', 'Starts of Hermes.', QUICK, 'started_by'),
  awake: gauge('conversations_awake', 'Conversations with a sandbox on this worker.'),
  freeMemory: gauge('free_memory_bytes', 'Memory that is left on this machine or in this container.'),
  toolCalls: counter('tool_calls', 'MCP calls through the helper.', 'outcome'),
  paidCalls: counter('paid_calls', 'Calls to models and other metered services.', 'outcome'),
  tokens: counter('tokens', 'Model tokens.', 'direction'),
  leasesLost: counter('leases_lost', 'Leases that ended before this worker gave them back.'),
  sandboxBreaches: counter('sandbox_breaches', 'Sandboxes that were ended for passing a limit.', 'limit'),
};

// `increase` misses the first event of a series that did not start at zero.
for (const limit of ['memory', 'processes', 'cpu', 'disk']) metrics.sandboxBreaches.inc({ limit }, 0);
for (const status of ['succeeded', 'failed', 'interrupted']) metrics.runsEnded.inc({ status }, 0);
