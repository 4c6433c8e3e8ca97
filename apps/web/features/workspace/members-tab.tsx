import { UserMinus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Role, WorkspaceMember } from '#contracts/accounts';
import {
  Badge,
  Confirm,
  ErrorNotice,
  IconButton,
  List,
  ListRow,
  Loaded,
  PersonAvatar,
  Section,
  Select,
} from '../../components/index.ts';
import { api, useAction, useMe, useMembers, useWorkspace } from '../../core/index.ts';
import { InviteButton, PendingInvitations, RoleOptions } from './invitations.tsx';

const MEMBER = '/api/workspaces/{workspaceId}/members/{userId}';

export function MembersTab(): ReactNode {
  const isAdmin = useWorkspace().role === 'admin';
  return (
    <>
      <Section
        title="Members"
        description="Admins manage members and budgets. They see usage, but not what anyone's bots say."
        actions={isAdmin && <InviteButton />}
      >
        <Loaded query={useMembers()}>
          {({ items }) => (
            <List>
              {items.map((member) => (
                <MemberRow key={member.id} member={member} />
              ))}
            </List>
          )}
        </Loaded>
      </Section>
      {isAdmin && <PendingInvitations />}
    </>
  );
}

function MemberRow({ member }: { member: WorkspaceMember }): ReactNode {
  const workspace = useWorkspace();
  const isYou = useMe().user.id === member.id;
  const params = { path: { workspaceId: workspace.id, userId: member.id } };
  const setRole = useAction((role: Role) => api.PATCH(MEMBER, { params, body: { role } }), 'Role changed');
  return (
    <ListRow
      icon={<PersonAvatar name={member.name} />}
      title={
        <>
          {member.name} {isYou && <Badge>You</Badge>}{' '}
          {member.deactivated && <Badge tone="danger">Deactivated</Badge>}
        </>
      }
      description={
        <>
          {member.email}
          <ErrorNotice error={setRole.error} className="mt-2" />
        </>
      }
    >
      {workspace.role === 'admin' ? (
        <>
          {!isYou && (
            <Confirm
              title={`Remove ${member.name}?`}
              description="They lose access at once, and the bots and connections that they own here are deleted for good."
              action="Remove"
              onConfirm={() => api.DELETE(MEMBER, { params })}
              trigger={<IconButton label={`Remove ${member.name}`} icon={UserMinus} />}
            />
          )}
          <Select
            aria-label={`Role of ${member.name}`}
            value={setRole.isPending ? setRole.variables : member.role}
            onChange={(event) => setRole.mutate(event.target.value as Role)}
          >
            <RoleOptions />
          </Select>
        </>
      ) : (
        <span className="text-muted capitalize">{member.role}</span>
      )}
    </ListRow>
  );
}
