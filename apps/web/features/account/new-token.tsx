import { type ReactNode, useState } from 'react';
import { type Scope, SCOPES } from '#contracts/scopes';
import { invalid } from '#errors';
import {
  Button,
  CancelButton,
  Checkbox,
  CopyField,
  Field,
  Form,
  type FormValues,
  Input,
  Select,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useMe, useWorkspace } from '../../core/index.ts';

const DAY_MS = 86_400_000;
const SUGGESTED: string[] = ['bots:read', 'conversations:read', 'conversations:write'] satisfies Scope[];

export function NewToken({ close }: { close: () => void }): ReactNode {
  const { user, workspaces } = useMe();
  const workspaceId = useWorkspace().id;
  const [secret, setSecret] = useState<string>();

  async function create(form: FormValues): Promise<void> {
    const scopes = form.all('scopes') as Scope[];
    if (scopes.length === 0)
      throw invalid('no_scopes', 'A token without scopes can do nothing.', 'Tick at least one.');
    const days = Number(form.text('days'));
    const expiresAt = days ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined;
    const body = {
      name: form.text('name'),
      scopes,
      expiresAt,
      workspaceId: form.text('workspace') || undefined,
    };
    setSecret((await dataOf(api.POST('/api/me/tokens', { body }))).token);
  }

  if (secret) {
    return (
      <>
        <CopyField label="Your token" value={secret} hint="Copy it now. It is not shown again." />
        <Button variant="primary" className="justify-self-end" autoFocus onClick={close}>
          Done
        </Button>
      </>
    );
  }
  return (
    <Form onSubmit={create} className="sm:grid-cols-3">
      <Field label="Name">
        <Input name="name" placeholder="Nightly report" autoComplete="off" maxLength={80} required />
      </Field>
      <Field label="Works in">
        <Select name="workspace" defaultValue={workspaceId}>
          {workspaces.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
          <option value="">All your workspaces</option>
        </Select>
      </Field>
      <Field label="Expires">
        <Select name="days" defaultValue="90">
          {[7, 30, 90, 365].map((days) => (
            <option key={days} value={days}>
              In {days} days
            </option>
          ))}
          <option value="">Never</option>
        </Select>
      </Field>
      <fieldset className="col-span-full">
        <legend className="mb-2 font-medium">Scopes</legend>
        <div className="grid gap-x-4 gap-y-2.5 sm:grid-cols-2">
          {Object.entries(SCOPES)
            .filter(([scope]) => scope !== 'admin' || user.isOperator)
            .map(([scope, meaning]) => (
              <Checkbox
                key={scope}
                name="scopes"
                value={scope}
                label={scope}
                hint={meaning}
                defaultChecked={SUGGESTED.includes(scope)}
              />
            ))}
        </div>
      </fieldset>
      <Submit beside={<CancelButton />}>Create token</Submit>
    </Form>
  );
}
