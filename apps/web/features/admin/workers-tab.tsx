import { CircleCheck, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AdminWorker, FailedJob } from '#contracts/admin';
import {
  Button,
  Card,
  EmptyState,
  ErrorNotice,
  formatBytes,
  IconTile,
  List,
  ListRow,
  Loaded,
  RelativeTime,
  Section,
  Status,
  Table,
} from '../../components/index.ts';
import { api, useAction, useApiQuery } from '../../core/index.ts';

const LIVE = { refetchInterval: 3000 };
const STATES = {
  ready: ['ok', 'Ready'],
  full: ['warn', 'Full'],
  draining: ['info', 'Draining'],
  drained: ['neutral', 'Drained'],
  down: ['danger', 'Down'],
} as const;

export function WorkersTab(): ReactNode {
  const workers = useApiQuery(['admin', 'workers'], () => api.GET('/api/admin/workers'), LIVE);
  const jobs = useApiQuery(['admin', 'jobs'], () => api.GET('/api/admin/failed-jobs'), LIVE);
  return (
    <>
      <Section
        title="Workers"
        description="A draining worker finishes its runs and hands its bots to the others."
      >
        <Loaded query={workers}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon={Server} title="No worker is running">
                Messages are kept until one starts.
              </EmptyState>
            ) : (
              <List>
                {items.map((worker) => (
                  <WorkerRow key={worker.id} worker={worker} />
                ))}
              </List>
            )
          }
        </Loaded>
      </Section>
      <Queues />
      <Section title="Failed jobs" description="A retry is safe: it never repeats what a bot has done.">
        <Loaded query={jobs}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon={CircleCheck} title="No job has failed" />
            ) : (
              <List>
                {items.map((job) => (
                  <JobRow key={job.id} job={job} />
                ))}
              </List>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}

function WorkerRow({ worker }: { worker: AdminWorker }): ReactNode {
  const { id, host, state, heldBots, freeMegabytes } = worker;
  const [tone, label] = STATES[state];
  const draining = state === 'ready' || state === 'full';
  const toggle = useAction(() =>
    api.PATCH('/api/admin/workers/{workerId}', { params: { path: { workerId: id } }, body: { draining } }),
  );
  return (
    <ListRow
      icon={<IconTile icon={Server} />}
      title={host}
      description={
        <>
          {id.slice(0, 8)}
          {state !== 'down' && ` · ${heldBots} awake · ${formatBytes(freeMegabytes * 2 ** 20)} free`}
          <ErrorNotice error={toggle.error} className="mt-2" />
        </>
      }
    >
      <Status tone={tone}>{label}</Status>
      {state !== 'down' && (
        <Button size="sm" busy={toggle.isPending} onClick={() => toggle.mutate()}>
          {draining ? 'Drain' : 'Resume'}
        </Button>
      )}
    </ListRow>
  );
}

function Queues(): ReactNode {
  const queues = useApiQuery(['admin', 'queues'], () => api.GET('/api/admin/queues'), LIVE);
  return (
    <Section title="Queues">
      <Loaded query={queues}>
        {({ runs, items }) => (
          <>
            <Card className="grid grid-cols-3 gap-4">
              {Object.entries({
                'Runs in progress': runs.running,
                'Waiting for a worker': runs.waiting,
                'Waiting for a quota': runs.overQuota,
              }).map(([label, count]) => (
                <p key={label} className="grid content-start text-[0.8125rem] text-muted">
                  <strong className="font-display text-2xl font-medium tabular-nums">{count}</strong>
                  {label}
                </p>
              ))}
            </Card>
            <Table
              label="Jobs by queue"
              rows={items}
              rowKey={({ name }) => name}
              columns={[
                { header: 'Queue', cell: ({ name }) => name.replace(/^(worker)-(.{8}).*/, '$1 $2') },
                { header: 'Waiting', numeric: true, cell: ({ waiting }) => waiting },
                { header: 'Active', numeric: true, cell: ({ active }) => active },
                { header: 'Delayed', numeric: true, cell: ({ delayed }) => delayed },
                { header: 'Failed', numeric: true, cell: ({ failed }) => failed },
              ]}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function JobRow({ job }: { job: FailedJob }): ReactNode {
  const params = { path: { jobId: job.id } };
  const retry = useAction(() => api.POST('/api/admin/failed-jobs/{jobId}/retry', { params }), 'Queued again');
  const discard = useAction(() => api.DELETE('/api/admin/failed-jobs/{jobId}', { params }));
  return (
    <ListRow
      title={job.name}
      description={
        <>
          <RelativeTime time={job.failedAt} /> · {job.reason}
          <ErrorNotice error={retry.error ?? discard.error} className="mt-2" />
        </>
      }
    >
      <Button size="sm" variant="ghost" busy={discard.isPending} onClick={() => discard.mutate()}>
        Discard
      </Button>
      <Button size="sm" busy={retry.isPending} onClick={() => retry.mutate()}>
        Retry
      </Button>
    </ListRow>
  );
}
