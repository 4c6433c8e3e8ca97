import { type ReactNode, useState } from 'react';
import type { McpServerInfo } from '#contracts/bridge';
import {
  Button,
  CancelButton,
  CopyField,
  Field,
  Form,
  type FormValues,
  Input,
  Select,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useBotPath } from '../../core/index.ts';
import { AccessFields, accessIn } from './access-fields.tsx';
import { Snippets } from './snippets.tsx';

export function NewToken({ server, close }: { server: McpServerInfo; close: () => void }): ReactNode {
  const path = useBotPath();
  const [token, setToken] = useState<string>();

  async function create(form: FormValues): Promise<void> {
    const body = {
      name: form.text('name'),
      days: Number(form.text('days')) || undefined,
      access: accessIn(form),
    };
    setToken(
      (
        await dataOf(
          api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/tokens', { params: { path }, body }),
        )
      ).token,
    );
  }

  if (token) {
    return (
      <>
        <CopyField
          label="The client's token"
          value={token}
          hint="It is not shown again. Keep it out of files that you commit."
        />
        <Snippets url={server.url} token={token} />
        <Button variant="primary" className="justify-self-end" onClick={close}>
          Done
        </Button>
      </>
    );
  }
  return (
    <Form onSubmit={create}>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Name">
          <Input name="name" placeholder="Build server" autoComplete="off" maxLength={80} required />
        </Field>
        <Field label="Lasts">
          <Select name="days" defaultValue="90">
            <option value="7">A week</option>
            <option value="90">90 days</option>
            <option value="365">A year</option>
            <option value="">Until revoked</option>
          </Select>
        </Field>
      </div>
      <AccessFields server={server} />
      <Submit beside={<CancelButton />}>Create token</Submit>
    </Form>
  );
}
