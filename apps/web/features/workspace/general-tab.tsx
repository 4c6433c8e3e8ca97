import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import {
  Button,
  Card,
  Confirm,
  Field,
  Form,
  type FormValues,
  Input,
  List,
  ListRow,
  Section,
  Submit,
} from '../../components/index.ts';
import { queryClient, SESSION_KEY } from '../../core/api.ts';
import { api, toast, useWorkspace } from '../../core/index.ts';

export function GeneralTab(): ReactNode {
  const workspace = useWorkspace();
  const navigate = useNavigate();
  const params = { path: { workspaceId: workspace.id } };
  async function rename(form: FormValues): Promise<void> {
    await api.PATCH('/api/workspaces/{workspaceId}', { params, body: { name: form.text('name') } });
    toast.success('Saved');
  }
  async function leave(): Promise<void> {
    await api.POST('/api/workspaces/{workspaceId}/leave', { params });
    await queryClient.invalidateQueries({ queryKey: SESSION_KEY });
    await navigate({ to: '/', replace: true });
  }
  return (
    <>
      {workspace.role === 'admin' && (
        <Section title="Name">
          <Card>
            <Form onSubmit={rename}>
              <Field label="Workspace name">
                <Input name="name" defaultValue={workspace.name} maxLength={80} required />
              </Field>
              <Submit>Save</Submit>
            </Form>
          </Card>
        </Section>
      )}
      <Section title="Leave">
        <List>
          <ListRow
            title="Leave this workspace"
            description="The bots and connections that you own here are deleted."
          >
            <Confirm
              title={`Leave ${workspace.name}?`}
              description="Your bots and connections here are deleted for good. To come back, you need a new invitation."
              action="Leave"
              onConfirm={leave}
              trigger={
                <Button size="sm" variant="danger">
                  Leave workspace
                </Button>
              }
            />
          </ListRow>
        </List>
      </Section>
    </>
  );
}
