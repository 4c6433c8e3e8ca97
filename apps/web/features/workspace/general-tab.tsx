import type { ReactNode } from 'react';
import { invalid } from '#errors';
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
import { api, toast, useWorkspace } from '../../core/index.ts';

/** A fresh page, since all that this one has loaded still includes the workspace. */
function goAway(): void {
  location.replace('/');
}

export function GeneralTab(): ReactNode {
  const workspace = useWorkspace();
  const params = { path: { workspaceId: workspace.id } };
  async function rename(form: FormValues): Promise<void> {
    await api.PATCH('/api/workspaces/{workspaceId}', { params, body: { name: form.text('name') } });
    toast.success('Saved');
  }
  const leave = (): Promise<void> => api.POST('/api/workspaces/{workspaceId}/leave', { params }).then(goAway);
  async function remove(form: FormValues): Promise<void> {
    if (form.text('name').trim() !== workspace.name) {
      throw invalid(
        'name_mismatch',
        "That is not this workspace's name.",
        `Type ${workspace.name} to delete it.`,
      );
    }
    await api.DELETE('/api/workspaces/{workspaceId}', { params });
    goAway();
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
      <Section title={workspace.role === 'admin' ? 'Leave or delete' : 'Leave'}>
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
          {workspace.role === 'admin' && (
            <ListRow
              title="Delete this workspace"
              description="Erases every member's bots, files, snapshots and connections here."
            >
              <Confirm
                title={`Delete ${workspace.name}?`}
                description="Everything in it is erased, for every member. This cannot be undone, so export any bot that you want to keep."
                action="Delete for good"
                onConfirm={remove}
                trigger={
                  <Button size="sm" variant="danger">
                    Delete workspace
                  </Button>
                }
              >
                <Field label="Type the workspace's name">
                  <Input name="name" autoComplete="off" required />
                </Field>
              </Confirm>
            </ListRow>
          )}
        </List>
      </Section>
    </>
  );
}
