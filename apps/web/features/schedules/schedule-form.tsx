import { type ReactNode, useState } from 'react';
import {
  isTrigger,
  MAX_NAME_LENGTH,
  MAX_PROMPT_LENGTH,
  type Schedule,
  type ScheduleChange,
  type ScheduleChoices,
  WORKSPACE,
} from '#contracts/schedules';
import {
  CancelButton,
  Checkbox,
  Field,
  Form,
  type FormValues,
  Input,
  Loaded,
  Notice,
  Segmented,
  Select,
  Submit,
  Textarea,
} from '../../components/index.ts';
import { api, dataOf, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { OF_BOT, ONE, placeOf } from './schedule-parts.tsx';
import { WhenFields } from './when-fields.tsx';

const STARTS = [
  { value: 'time', label: 'At set times' },
  { value: 'mail', label: 'On new mail' },
  { value: 'webhook', label: 'By webhook' },
] as const;
type Start = (typeof STARTS)[number]['value'];

/** Makes a schedule, or changes the one given. */
export function ScheduleForm({
  schedule,
  suggested,
  onSaved,
}: {
  schedule?: Schedule;
  suggested?: { name: string; when: string; prompt: string };
  onSaved: (saved: Schedule) => void;
}): ReactNode {
  const path = useBotPath();
  const [start, setStart] = useState(schedule && isTrigger(schedule) ? (schedule.kind as Start) : 'time');
  const choices = useWorkspaceQuery(['schedule-choices', path.botId], () =>
    api.GET(`${OF_BOT}/choices`, { params: { path } }),
  );

  function save(form: FormValues): Promise<Schedule> {
    const values = valuesOf(form);
    if (schedule) {
      // Sending the same times again would restart an interval.
      const same = values.when === schedule.when;
      const params = { path: { workspaceId: path.workspaceId, scheduleId: schedule.id } };
      return dataOf(api.PATCH(ONE, { params, body: { ...values, when: same ? undefined : values.when } }));
    }
    const triggers = {
      time: undefined,
      mail: { kind: 'mail', connectionId: form.text('mailbox') },
      webhook: { kind: 'webhook' },
    } as const;
    return dataOf(api.POST(OF_BOT, { params: { path }, body: { ...values, trigger: triggers[start] } }));
  }

  return (
    <Loaded query={choices}>
      {({ chats, mailboxes }) => (
        <Form onSubmit={(form) => save(form).then(onSaved)}>
          {!schedule && <Segmented label="It starts" value={start} onChange={setStart} options={STARTS} />}
          {start === 'time' && <WhenFields schedule={schedule} suggested={suggested?.when} />}
          {start === 'mail' && !schedule && <MailboxField mailboxes={mailboxes} />}
          <Field
            label="Task"
            hint="Each run starts a new conversation, so say all that the bot needs to know."
          >
            <Textarea
              name="prompt"
              required
              maxLength={MAX_PROMPT_LENGTH}
              defaultValue={(schedule ?? suggested)?.prompt}
            />
          </Field>
          <div className="grid gap-4 sm:grid-cols-2">
            <Field label="Name">
              <Input
                name="name"
                maxLength={MAX_NAME_LENGTH}
                placeholder="From the task"
                defaultValue={(schedule ?? suggested)?.name}
              />
            </Field>
            <DeliveryField chats={chats} present={schedule?.deliver ?? WORKSPACE} />
          </div>
          <Checkbox
            name="quiet"
            label="Stay silent when there is nothing to report"
            defaultChecked={schedule?.quiet ?? true}
          />
          <Submit
            disabled={start === 'mail' && !schedule && mailboxes.length === 0}
            beside={<CancelButton />}
          >
            Save
          </Submit>
        </Form>
      )}
    </Loaded>
  );
}

function valuesOf(form: FormValues): ScheduleChange & { prompt: string } {
  return {
    prompt: form.text('prompt'),
    name: form.text('name').trim() || undefined,
    when: form.text('when') || undefined,
    timeZone: form.text('timeZone') || undefined,
    deliver: form.text('deliver'),
    quiet: form.all('quiet').length > 0,
  };
}

function MailboxField({ mailboxes }: Pick<ScheduleChoices, 'mailboxes'>): ReactNode {
  if (mailboxes.length === 0)
    return (
      <Notice title="This bot has no mailbox">Give it a Gmail or Mail connection on its Tools tab.</Notice>
    );
  return (
    <Field label="Mailbox" hint="Each new mail starts one run. Checking costs nothing.">
      <Select name="mailbox">
        {mailboxes.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}

function DeliveryField({ chats, present }: Pick<ScheduleChoices, 'chats'> & { present: string }): ReactNode {
  const places = new Map([[WORKSPACE, 'The workspace']]);
  for (const { target, name } of chats) places.set(target, `${placeOf(target)}: ${name}`);
  if (!places.has(present)) places.set(present, present);
  return (
    <Field label="Deliver to">
      <Select name="deliver" defaultValue={present}>
        {[...places].map(([target, label]) => (
          <option key={target} value={target}>
            {label}
          </option>
        ))}
      </Select>
    </Field>
  );
}
