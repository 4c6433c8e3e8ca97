import { Pause, Pencil, Play, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatInZone, isTrigger, type Schedule } from '#contracts/schedules';
import {
  Button,
  Card,
  Confirm,
  Dialog,
  ErrorNotice,
  IconButton,
  Loaded,
  Section,
} from '../../components/index.ts';
import {
  api,
  dataOf,
  useAction,
  useGo,
  useParam,
  useWorkspace,
  useWorkspaceQuery,
  WorkspaceLink,
} from '../../core/index.ts';
import { CapCard } from '../usage/caps.tsx';
import { History } from './history.tsx';
import { ScheduleForm } from './schedule-form.tsx';
import { AddressDialog, ONE, placeOf, ScheduleStatus } from './schedule-parts.tsx';

type Params = { path: { workspaceId: string; scheduleId: string } };

export function SchedulePage(): ReactNode {
  const scheduleId = useParam('scheduleId');
  const params = { path: { workspaceId: useWorkspace().id, scheduleId } };
  const query = useWorkspaceQuery(['schedules', scheduleId], () => api.GET(ONE, { params }), {
    refetchInterval: 5000,
  });
  return (
    <Loaded query={query}>
      {(schedule) => (
        <>
          <Overview schedule={schedule} params={params} />
          <History schedule={schedule} />
          <Section title="Spending">
            <CapCard title="This schedule" target={{ route: 'schedule', ids: { scheduleId } }} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Overview({ schedule, params }: { schedule: Schedule; params: Params }): ReactNode {
  const { name, description, timeZone, state, botId } = schedule;
  const go = useGo();
  const run = useAction(() => api.POST(`${ONE}/run`, { params }), 'Started');
  const toggle = useAction(() => api.POST(state === 'paused' ? `${ONE}/resume` : `${ONE}/pause`, { params }));
  const actions = (
    <>
      <Button variant="primary" icon={Play} busy={run.isPending} onClick={() => run.mutate()}>
        Run now
      </Button>
      {state !== 'done' && (
        <Button
          icon={state === 'paused' ? Play : Pause}
          busy={toggle.isPending}
          onClick={() => toggle.mutate()}
        >
          {state === 'paused' ? 'Resume' : 'Pause'}
        </Button>
      )}
      <Dialog
        wide
        title={`Change ${name}`}
        trigger={<IconButton label="Change the schedule" icon={Pencil} />}
      >
        {(close) => <ScheduleForm schedule={schedule} onSaved={close} />}
      </Dialog>
      <Confirm
        title={`Remove ${name}?`}
        description="A run in progress is stopped. What it has delivered stays."
        action="Remove"
        onConfirm={() => api.DELETE(ONE, { params }).then(() => go(`/bots/${botId}/schedules`))}
        trigger={<IconButton label="Remove the schedule" icon={Trash2} />}
      />
    </>
  );
  return (
    <Section
      title={name}
      description={isTrigger(schedule) ? description : `${description} (${timeZone})`}
      actions={actions}
    >
      <ErrorNotice error={run.error ?? toggle.error ?? schedule.problem} />
      <Card className="grid gap-4">
        <p className="whitespace-pre-wrap wrap-anywhere">{schedule.prompt}</p>
        <Facts schedule={schedule} />
        {schedule.kind === 'webhook' && <ReplaceAddress params={params} />}
      </Card>
    </Section>
  );
}

function Facts({ schedule }: { schedule: Schedule }): ReactNode {
  const { nextRunAt, timeZone, deliver, conversationId, botId, repeat, madeByBot } = schedule;
  return (
    <div className="flex flex-wrap items-center gap-x-5 gap-y-1 border-t pt-3 text-[0.8125rem] text-muted">
      <ScheduleStatus schedule={schedule} />
      {nextRunAt && <span>Next: {formatInZone(nextRunAt, timeZone)}</span>}
      {Boolean(repeat) && <span>Runs left: {repeat}</span>}
      <span>Delivers to {placeOf(deliver)}</span>
      {madeByBot && <span>Made by the bot</span>}
      {conversationId && (
        <WorkspaceLink to={`/bots/${botId}/c/${conversationId}`} className="link">
          See its results
        </WorkspaceLink>
      )}
    </div>
  );
}

function ReplaceAddress({ params }: { params: Params }): ReactNode {
  const [address, setAddress] = useState<string>();
  return (
    <div>
      <Confirm
        title="Replace the address?"
        description="The present one stops working at once."
        action="Replace"
        onConfirm={async () => setAddress((await dataOf(api.POST(`${ONE}/address`, { params }))).webhookUrl)}
        trigger={<Button size="sm">Replace its address</Button>}
      />
      {address && <AddressDialog url={address} onClose={() => setAddress(undefined)} />}
    </div>
  );
}
