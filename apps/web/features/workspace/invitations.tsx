import { Mail, UserPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { IssuedInvitation, Role } from '#contracts/accounts';
import {
  Button,
  CancelButton,
  CopyField,
  Dialog,
  ErrorNotice,
  Field,
  Form,
  type FormValues,
  IconTile,
  Input,
  List,
  ListRow,
  Notice,
  RelativeTime,
  Section,
  Select,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useAction, useWorkspace, useWorkspaceQuery } from '../../core/index.ts';

const INVITATIONS = '/api/workspaces/{workspaceId}/invitations';

export function RoleOptions(): ReactNode {
  return (
    <>
      <option value="member">Member</option>
      <option value="admin">Admin</option>
    </>
  );
}

export function InviteButton(): ReactNode {
  const trigger = (
    <Button variant="primary" icon={UserPlus}>
      Invite someone
    </Button>
  );
  return (
    <Dialog
      title="Invite someone"
      description="Your bots and connections stay private until you share them."
      trigger={trigger}
    >
      {(close) => <InviteForm close={close} />}
    </Dialog>
  );
}

function InviteForm({ close }: { close: () => void }): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id } };
  const [issued, setIssued] = useState<IssuedInvitation>();
  async function invite(form: FormValues): Promise<void> {
    setIssued(
      await dataOf(
        api.POST(INVITATIONS, {
          params,
          body: { email: form.text('email'), role: form.text('role') as Role },
        }),
      ),
    );
  }
  if (issued) {
    return (
      <>
        <Notice tone={issued.mailed ? 'ok' : 'info'}>
          {issued.mailed
            ? `The link was mailed to ${issued.email}.`
            : `No mail was sent. Give this link to ${issued.email} yourself.`}
        </Notice>
        <CopyField label="Invitation link" value={issued.url} hint="It works once, and is not shown again." />
        <Button variant="primary" className="justify-self-end" autoFocus onClick={close}>
          Done
        </Button>
      </>
    );
  }
  return (
    <Form onSubmit={invite}>
      <Field label="Email">
        <Input name="email" type="email" autoComplete="off" placeholder="colleague@example.com" required />
      </Field>
      <Field label="Role">
        <Select name="role">
          <RoleOptions />
        </Select>
      </Field>
      <Submit beside={<CancelButton />}>Invite</Submit>
    </Form>
  );
}

export function PendingInvitations(): ReactNode {
  const workspaceId = useWorkspace().id;
  const { data, error } = useWorkspaceQuery(['invitations'], (path) =>
    api.GET(INVITATIONS, { params: { path } }),
  );
  const withdraw = useAction(
    (invitationId: string) =>
      api.DELETE(`${INVITATIONS}/{invitationId}`, { params: { path: { workspaceId, invitationId } } }),
    'Invitation withdrawn',
  );
  if (!data?.items.length) return <ErrorNotice error={error} />;
  return (
    <Section title="Invited">
      <List>
        {data.items.map(({ id, email, role, expiresAt }) => (
          <ListRow
            key={id}
            icon={<IconTile icon={Mail} className="size-8 rounded-full" />}
            title={email}
            description={
              <>
                <span className="capitalize">{role}</span> · Expires <RelativeTime time={expiresAt} />
              </>
            }
          >
            <Button
              size="sm"
              busy={withdraw.isPending && withdraw.variables === id}
              onClick={() => withdraw.mutate(id)}
            >
              Withdraw
            </Button>
          </ListRow>
        ))}
      </List>
      <ErrorNotice error={withdraw.error} />
    </Section>
  );
}
