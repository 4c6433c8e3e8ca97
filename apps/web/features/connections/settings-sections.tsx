import type { ReactNode } from 'react';
import type { Connection, ConnectionChange } from '#contracts/connections';
import {
  Button,
  Card,
  Checkbox,
  Confirm,
  ErrorNotice,
  Field,
  Form,
  type FormValues,
  Input,
  Section,
  Submit,
  Switch,
} from '../../components/index.ts';
import { api, toast, useAction, useGo } from '../../core/index.ts';
import { ONE, useChange, useConnectionParams } from './queries.ts';
import { AddressFields, CommandFields, RemovalFields, serverFrom, TRUST } from './server-fields.tsx';

type Props = { connection: Connection };

const CALL_SECONDS = 300;
const connectSeconds = ({ transport }: Connection): number => (transport === 'stdio' ? 120 : 60);

function changeFrom(form: FormValues, connection: Connection): ConnectionChange {
  const { options } = connection;
  const patterns = (name: string): string[] | undefined => {
    const given = form
      .text(name)
      .split(',')
      .map((pattern) => pattern.trim())
      .filter(Boolean);
    return given.length > 0 ? given : undefined;
  };
  // An option that is left out keeps its value, so an emptied field has to send the default.
  const seconds = (name: string, stored: number | undefined, usual: number): number | undefined =>
    Number(form.text(name)) || (stored && usual);
  // An empty list means that every tool was switched off, which an empty field cannot say.
  const include = patterns('include') ?? (options.tools?.include?.length === 0 ? [] : undefined);
  return {
    name: form.text('name'),
    account: form.text('account') || null,
    options: {
      timeoutSeconds: seconds('timeout', options.timeoutSeconds, CALL_SECONDS),
      connectTimeoutSeconds: seconds(
        'connectTimeout',
        options.connectTimeoutSeconds,
        connectSeconds(connection),
      ),
      tools: {
        include,
        exclude: patterns('exclude'),
        resources: Boolean(form.text('resources')),
        prompts: Boolean(form.text('prompts')),
      },
    },
  };
}

export function SettingsSection({ connection }: Props): ReactNode {
  const change = useChange(connection.id);
  const set = useAction(change);
  const { tools = {}, timeoutSeconds, connectTimeoutSeconds } = connection.options;
  return (
    <Section title="Settings">
      <Card className="grid gap-4">
        <Switch
          label="Switched on"
          hint="Switching it off stops every bot from using it, at once."
          checked={connection.enabled}
          onCheckedChange={(enabled) => set.mutate({ enabled })}
        />
        <Switch
          {...TRUST}
          checked={connection.trusted}
          onCheckedChange={(trusted) => set.mutate({ trusted })}
        />
        <ErrorNotice error={set.error} />
      </Card>
      <Card>
        <Form
          key={JSON.stringify(tools)}
          className="sm:grid-cols-2"
          onSubmit={(form) => change(changeFrom(form, connection)).then(() => toast.success('Saved'))}
        >
          <Field label="Name">
            <Input name="name" required maxLength={40} defaultValue={connection.name} />
          </Field>
          <Field label="Account label">
            <Input name="account" placeholder="Work" defaultValue={connection.account ?? ''} />
          </Field>
          <Field label="Only these tools" hint="Names or patterns such as get_*, with commas.">
            <Input name="include" defaultValue={tools.include?.join(', ')} />
          </Field>
          <Field label="All but these tools">
            <Input name="exclude" defaultValue={tools.exclude?.join(', ')} />
          </Field>
          <Field label="Seconds for a call">
            <Input
              name="timeout"
              type="number"
              min={1}
              placeholder={String(CALL_SECONDS)}
              defaultValue={timeoutSeconds}
            />
          </Field>
          <Field label="Seconds to connect">
            <Input
              name="connectTimeout"
              type="number"
              min={1}
              placeholder={String(connectSeconds(connection))}
              defaultValue={connectTimeoutSeconds}
            />
          </Field>
          <Checkbox name="resources" label="Offer its resources" defaultChecked={tools.resources ?? true} />
          <Checkbox name="prompts" label="Offer its prompts" defaultChecked={tools.prompts ?? true} />
          <Submit>Save</Submit>
        </Form>
      </Card>
    </Section>
  );
}

export function ServerSection({ connection }: Props): ReactNode {
  const change = useChange(connection.id);
  if (connection.transport === 'built-in') return null;
  const Fields = connection.transport === 'stdio' ? CommandFields : AddressFields;
  return (
    <Section title="Server and credentials" description="What you save here is never shown again.">
      <Card>
        <Form
          key={connection.revision}
          onSubmit={(form) =>
            change({ server: serverFrom(form) }).then(() => toast.success('Saved. A test has started.'))
          }
        >
          <Fields saved={connection} />
          <RemovalFields saved={connection} />
          <Submit>Save and test</Submit>
        </Form>
      </Card>
    </Section>
  );
}

export function RemovalSection({ connection }: Props): ReactNode {
  const params = useConnectionParams(connection.id);
  const go = useGo();
  return (
    <Section
      title="Remove"
      description="Bots lose it at once, and its credential is erased."
      actions={
        <Confirm
          title={`Remove ${connection.name}?`}
          description="Its credential is erased, with any files that its server kept. A sign-in is also revoked with the vendor."
          action="Remove"
          trigger={<Button variant="danger">Remove the connection</Button>}
          onConfirm={() => api.DELETE(ONE, { params }).then(() => go('/connections'))}
        />
      }
    />
  );
}
