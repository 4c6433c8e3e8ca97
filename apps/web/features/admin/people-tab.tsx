import { type ReactNode, useState } from 'react';
import { type AdminPerson, describeEnded, type PersonChange } from '#contracts/admin';
import {
  Badge,
  Button,
  Confirm,
  List,
  ListRow,
  Loaded,
  LoadMore,
  PersonAvatar,
  SearchInput,
  Section,
} from '../../components/index.ts';
import { api, dataOf, toast, useDebounced, useMe, useWorkspacePages } from '../../core/index.ts';

const CHANGES = {
  Deactivate: [
    { deactivated: true },
    'Their sessions, tokens, SSH keys, paired chats, connections, schedules and bots stop at once. Their data stays.',
  ],
  Reactivate: [
    { deactivated: false },
    'They can sign in. Their bots, schedules and connections stay off until they switch them on.',
  ],
  'Make operator': [
    { isOperator: true },
    'They can do everything in this area, including resetting passwords.',
  ],
  'Remove role': [{ isOperator: false }, 'They lose this area, and keep their workspaces.'],
} satisfies Record<string, [PersonChange, string]>;

export function PeopleTab(): ReactNode {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed);
  const people = useWorkspacePages(['admin people', search], (_, cursor) =>
    api.GET('/api/admin/people', { params: { query: { search, cursor } } }),
  );
  return (
    <Section title="People" description="Everyone with an account here.">
      <SearchInput label="Find a person" value={typed} onChange={(event) => setTyped(event.target.value)} />
      <Loaded query={people}>
        {(items) =>
          items.length === 0 ? (
            <p className="text-muted">Nobody matches.</p>
          ) : (
            <List>
              {items.map((person) => (
                <PersonRow key={person.id} person={person} />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={people} />
    </Section>
  );
}

function PersonRow({ person }: { person: AdminPerson }): ReactNode {
  const { id, name, email, isOperator, deactivated, secondFactor } = person;
  const isYou = useMe().user.id === id;
  return (
    <ListRow
      icon={<PersonAvatar name={name} />}
      title={
        <>
          {name} {isYou && <Badge>You</Badge>} {isOperator && <Badge>Operator</Badge>}{' '}
          {secondFactor && <Badge tone="ok">Second factor</Badge>}{' '}
          {deactivated && <Badge tone="danger">Deactivated</Badge>}
        </>
      }
      description={email}
    >
      {!isYou && secondFactor && <ResetSecondFactor person={person} />}
      {!isYou && !deactivated && (
        <Change person={person} action={isOperator ? 'Remove role' : 'Make operator'} />
      )}
      {!isYou && <Change person={person} action={deactivated ? 'Reactivate' : 'Deactivate'} />}
    </ListRow>
  );
}

function Change({ person, action }: { person: AdminPerson; action: keyof typeof CHANGES }): ReactNode {
  const [body, description] = CHANGES[action];
  const title = `${action}: ${person.name}`;
  async function change(): Promise<void> {
    const params = { path: { userId: person.id } };
    const { ended } = await dataOf(api.PATCH('/api/admin/people/{userId}', { params, body }));
    if (ended) toast.success(describeEnded(ended));
  }
  return (
    <Confirm
      title={title}
      description={description}
      action={action}
      variant={action === 'Deactivate' ? 'danger' : 'primary'}
      onConfirm={change}
      trigger={
        <Button size="sm" aria-label={title}>
          {action}
        </Button>
      }
    />
  );
}

function ResetSecondFactor({ person }: { person: AdminPerson }): ReactNode {
  const title = `Reset second factor: ${person.name}`;
  return (
    <Confirm
      title={title}
      description="Their password alone will let them in. First make sure that it is really they who ask."
      action="Reset"
      onConfirm={() =>
        api.DELETE('/api/admin/people/{userId}/second-factor', { params: { path: { userId: person.id } } })
      }
      trigger={
        <Button size="sm" aria-label={title}>
          Reset second factor
        </Button>
      }
    />
  );
}
