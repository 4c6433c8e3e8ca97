import type { ReactNode } from 'react';
import type { Connection } from '#contracts/connections';
import { Card, Field, Form, type FormValues, Input, Section, Submit } from '../../components/index.ts';
import { api, toast } from '../../core/index.ts';
import { ONE, useConnectionParams } from '../connections/queries.ts';

export function AppKeySection({
  connection: { id, kind, transport, auth },
}: {
  connection: Connection;
}): ReactNode {
  const params = useConnectionParams(id);
  if (transport !== 'built-in' || auth !== 'key') return null;
  const noun = kind === 'mail' ? 'app password' : 'key';
  async function replace(form: FormValues): Promise<void> {
    await api.PUT(`${ONE}/app-key`, { params, body: { key: form.text('key') } });
    form.reset();
    toast.success('Saved');
  }
  return (
    <Section title="Credential" description={`The stored ${noun} is never shown.`}>
      <Card>
        <Form onSubmit={replace}>
          <Field label={`New ${noun}`}>
            <Input name="key" type="password" required autoComplete="new-password" />
          </Field>
          <Submit>Replace it</Submit>
        </Form>
      </Card>
    </Section>
  );
}
