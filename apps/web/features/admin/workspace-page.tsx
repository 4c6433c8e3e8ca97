import type { ReactNode } from 'react';
import {
  Button,
  Card,
  Confirm,
  Field,
  Form,
  Loaded,
  Section,
  Submit,
  Textarea,
} from '../../components/index.ts';
import { api, toast, useApiQuery, useParam } from '../../core/index.ts';
import { CapCard } from '../usage/caps.tsx';
import { OperatorQuotas } from './quotas.tsx';

const ONE = '/api/admin/workspaces/{workspaceId}';

export function WorkspacePage(): ReactNode {
  const workspaceId = useParam('shownId');
  const params = { path: { workspaceId } };
  const workspace = useApiQuery(['admin', 'workspace', workspaceId], () => api.GET(ONE, { params }));
  return (
    <Loaded query={workspace}>
      {({ name, suspended }) => {
        const action = suspended ? 'Resume' : 'Suspend';
        return (
          <>
            <Section
              title={name}
              description={
                suspended ? 'Suspended: nothing runs, and its members are locked out.' : 'In service.'
              }
              actions={
                <Confirm
                  title={`${action} ${name}?`}
                  description={
                    suspended
                      ? 'Its members, schedules and chats work again.'
                      : 'Its runs, schedules and chats stop at once. Nothing is deleted.'
                  }
                  action={action}
                  variant={suspended ? 'primary' : 'danger'}
                  onConfirm={() => api.PATCH(ONE, { params, body: { suspended: !suspended } })}
                  trigger={<Button>{action}</Button>}
                />
              }
            >
              <CapCard title="Included models" target={{ route: 'operator', ids: { workspaceId } }} />
            </Section>
            <OperatorQuotas workspaceId={workspaceId} />
            <PrivateHosts workspaceId={workspaceId} />
          </>
        );
      }}
    </Loaded>
  );
}

function PrivateHosts({ workspaceId }: { workspaceId: string }): ReactNode {
  const params = { path: { workspaceId } };
  const list = useApiQuery(['admin', 'hosts', workspaceId], () =>
    api.GET(`${ONE}/private-hosts`, { params }),
  );
  async function save(text: string): Promise<void> {
    await api.PUT(`${ONE}/private-hosts`, { params, body: { hosts: text.split(/[\s,]+/).filter(Boolean) } });
    toast.success('Hosts saved');
  }
  return (
    <Section
      title="Private hosts"
      description="Its connections may use these, although they are on a private network. Its bots' shells may not."
    >
      <Loaded query={list}>
        {({ hosts }) => (
          <Card>
            <Form onSubmit={(form) => save(form.text('hosts'))}>
              <Field label="Hosts" hint="One host:port on each line.">
                <Textarea name="hosts" rows={3} defaultValue={hosts.join('\n')} />
              </Field>
              <Submit>Save hosts</Submit>
            </Form>
          </Card>
        )}
      </Loaded>
    </Section>
  );
}
