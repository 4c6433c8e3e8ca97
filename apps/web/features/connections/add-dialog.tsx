import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Connection } from '#contracts/connections';
import { Button, Dialog, Field, Form, type FormValues, Input, Submit, Tabs } from '../../components/index.ts';
import { api, dataOf, useWorkspace, WorkspaceLink } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { PasteForm } from './paste-form.tsx';
import { ConnectProgress } from './progress.tsx';
import { ALL } from './queries.ts';
import { AddressFields, CommandFields, serverFrom, TrustField } from './server-fields.tsx';

/** With `botId`, what is added is granted to that bot. */
export function AddConnection({ botId }: { botId?: string }): ReactNode {
  const trigger = <Button icon={Plus}>Add a connection</Button>;
  return (
    <Dialog title="Add a connection" wide trigger={trigger}>
      {(close) => <AddFlow botId={botId} close={close} />}
    </Dialog>
  );
}

function AddFlow({ botId, close }: { botId: string | undefined; close: () => void }): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id } };
  const [added, setAdded] = useState<Connection[]>();
  const botIds = botId ? [botId] : [];
  if (added) return <Added connections={added} botId={botId} close={close} />;

  async function create(form: FormValues): Promise<void> {
    const body = {
      name: form.text('name'),
      server: serverFrom(form),
      trusted: Boolean(form.text('trusted')),
      botIds,
    };
    setAdded([await dataOf(api.POST(ALL, { params, body }))]);
  }
  const formWith = (fields: ReactNode): ReactNode => (
    <Form onSubmit={create}>
      <Field label="Name" hint="What you and your bots call it.">
        <Input name="name" required maxLength={40} autoComplete="off" />
      </Field>
      {fields}
      <TrustField />
      <Submit>Connect</Submit>
    </Form>
  );
  return (
    <>
      <Widgets
        of={contentsOf('connectionSources')}
        props={{ botId, onAdded: (connection: Connection) => setAdded([connection]) }}
      />
      <Tabs
        label="Kind of server"
        tabs={[
          { label: 'By address', content: formWith(<AddressFields />) },
          { label: 'By command', content: formWith(<CommandFields />) },
          { label: 'Paste a block', content: <PasteForm botIds={botIds} onAdded={setAdded} /> },
        ]}
      />
    </>
  );
}

function Added({
  connections,
  botId,
  close,
}: {
  connections: Connection[];
  botId: string | undefined;
  close: () => void;
}): ReactNode {
  return (
    <>
      {connections.map(({ id, name }) => (
        <section key={id} aria-label={name} className="grid grid-cols-1 gap-3">
          <div className="flex items-center justify-between gap-3">
            <h3 className="font-medium">{name}</h3>
            <Button asChild size="sm">
              <WorkspaceLink to={`/connections/${id}`}>
                {botId ? 'Open its settings' : 'Choose bots and settings'}
              </WorkspaceLink>
            </Button>
          </div>
          <ConnectProgress connectionId={id} />
        </section>
      ))}
      <Button variant="primary" className="justify-self-end" onClick={close}>
        Done
      </Button>
    </>
  );
}
