import { CalendarClock, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { templateOf } from '#contracts/bot-templates';
import { Button, Dialog, EmptyState, List, Loaded, LoadMore, Section } from '../../components/index.ts';
import { api, useBot, useWorkspacePages } from '../../core/index.ts';
import { ScheduleForm } from './schedule-form.tsx';
import { AddressDialog, placeOf, ScheduleRow } from './schedule-parts.tsx';

export function SchedulesTab(): ReactNode {
  const { id: bot, persona } = useBot();
  const [address, setAddress] = useState<string>();
  const schedules = useWorkspacePages(
    ['schedules', bot],
    (path, cursor) =>
      api.GET('/api/workspaces/{workspaceId}/schedules', { params: { path, query: { bot, cursor } } }),
    { refetchInterval: 15_000 },
  );
  const suggested = schedules.data?.length === 0 ? templateOf({ persona }).schedule : undefined;
  const add = (
    <Dialog
      wide
      title="Add a schedule"
      trigger={
        <Button variant="primary" icon={Plus}>
          Add a schedule
        </Button>
      }
    >
      {(close) => (
        <ScheduleForm
          suggested={suggested}
          onSaved={({ webhookUrl }) => {
            close();
            setAddress(webhookUrl);
          }}
        />
      )}
    </Dialog>
  );
  return (
    <Section
      title="Schedules"
      description="Work that the bot does by itself, also while your computer is off."
      actions={add}
    >
      <Loaded query={schedules}>
        {(items) =>
          items.length === 0 ? (
            <EmptyState icon={CalendarClock} title="Nothing is scheduled">
              {suggested
                ? `Add one, and its template suggests “${suggested.name}”, ${suggested.when}.`
                : 'Add one here, or ask the bot: “Every weekday at 8, send me my calendar.”'}
            </EmptyState>
          ) : (
            <List>
              {items.map((schedule) => (
                <ScheduleRow
                  key={schedule.id}
                  schedule={schedule}
                  detail={`to ${placeOf(schedule.deliver)}`}
                />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={schedules} />
      {address && <AddressDialog url={address} onClose={() => setAddress(undefined)} />}
    </Section>
  );
}
