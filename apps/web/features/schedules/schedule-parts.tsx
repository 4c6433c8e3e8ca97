import { CalendarClock, Mail, Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import { isTrigger, type Schedule, WORKSPACE } from '#contracts/schedules';
import {
  Button,
  CopyField,
  Dialog,
  IconTile,
  ListRow,
  RelativeTime,
  Status,
} from '../../components/index.ts';
import { WorkspaceLink } from '../../core/index.ts';

export const ONE = '/api/workspaces/{workspaceId}/schedules/{scheduleId}';
export const OF_BOT = '/api/workspaces/{workspaceId}/bots/{botId}/schedules';

export function placeOf(deliver: string): string {
  if (deliver === WORKSPACE) return 'the workspace';
  return deliver.replace(/^(.)(\w*).*/, (_, first: string, rest: string) => first.toUpperCase() + rest);
}

export function ScheduleStatus({ schedule }: { schedule: Schedule }): ReactNode {
  const { state, problem, nextRunAt } = schedule;
  if (problem) return <Status tone="danger">{state === 'paused' ? 'Paused after failing' : 'Failed'}</Status>;
  if (state !== 'active') return <Status tone="neutral">{state === 'paused' ? 'Paused' : 'Finished'}</Status>;
  return <Status tone="ok">{nextRunAt ? <RelativeTime time={nextRunAt} /> : 'Listening'}</Status>;
}

export function ScheduleRow({ schedule, detail }: { schedule: Schedule; detail: string }): ReactNode {
  const { id, botId, name, kind } = schedule;
  const triggerIcon = kind === 'mail' ? Mail : Webhook;
  return (
    <ListRow
      icon={<IconTile icon={isTrigger(schedule) ? triggerIcon : CalendarClock} />}
      title={
        <WorkspaceLink
          to={`/bots/${botId}/schedules/${id}`}
          className="after:absolute after:inset-0 hover:underline"
        >
          {name}
        </WorkspaceLink>
      }
      description={`${schedule.description} · ${detail}`}
    >
      <ScheduleStatus schedule={schedule} />
    </ListRow>
  );
}

export function AddressDialog({ url, onClose }: { url: string; onClose: () => void }): ReactNode {
  return (
    <Dialog
      wide
      title="The webhook's address"
      description="Anyone who has it can start a run. It is not shown again."
      onClose={onClose}
    >
      <CopyField label="Address" value={url} hint="POST to it, with a body of any type." />
      <Button variant="primary" className="justify-self-end" onClick={onClose}>
        Done
      </Button>
    </Dialog>
  );
}
