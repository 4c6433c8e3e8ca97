import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WorkspaceMember } from '#contracts/accounts';
import {
  Badge,
  Button,
  Confirm,
  ErrorNotice,
  IconTile,
  List,
  ListRow,
  Loaded,
  Notice,
  PersonAvatar,
  Section,
} from '../../components/index.ts';
import {
  api,
  useAction,
  useBot,
  useBotPath,
  useMembers,
  useWorkspaceQuery,
  WorkspaceLink,
} from '../../core/index.ts';

const SHARE = '/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}';

export function Sharing(): ReactNode {
  const bot = useBot();
  const path = useBotPath();
  const members = useMembers();
  const shares = useWorkspaceQuery(['shares', bot.id], () =>
    api.GET('/api/workspaces/{workspaceId}/bots/{botId}/shares', { params: { path } }),
  );
  const colleagues = members.data?.items.filter(({ id }) => id !== bot.owner.id);
  return (
    <Section title="Sharing" description="Only you and the members you choose can talk to this bot.">
      <ErrorNotice error={members.error} />
      <Loaded query={shares}>
        {({ items }) => (
          <List className="empty:hidden">
            {colleagues?.map((member) => (
              <Colleague
                key={member.id}
                member={member}
                shared={items.some(({ userId }) => userId === member.id)}
              />
            ))}
            {colleagues?.length === 0 && (
              <ListRow
                icon={<IconTile icon={Lock} />}
                title="Only you"
                description="Nobody else is in this workspace yet."
              >
                <Button asChild size="sm">
                  <WorkspaceLink to="/settings/members">Invite someone</WorkspaceLink>
                </Button>
              </ListRow>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Colleague({ member, shared }: { member: WorkspaceMember; shared: boolean }): ReactNode {
  const bot = useBot();
  const params = { path: { ...useBotPath(), userId: member.id } };
  const unshare = useAction(() => api.DELETE(SHARE, { params }), `No longer shared with ${member.name}`);
  return (
    <ListRow
      icon={<PersonAvatar name={member.name} />}
      title={
        <>
          {member.name} {shared && <Badge tone="ok">Has access</Badge>}
        </>
      }
      description={member.email}
    >
      <ErrorNotice error={unshare.error} />
      {shared ? (
        <Button size="sm" busy={unshare.isPending} onClick={() => unshare.mutate()}>
          Stop sharing
        </Button>
      ) : (
        <Confirm
          title={`Share ${bot.name} with ${member.name}?`}
          action="Share everything"
          variant="primary"
          onConfirm={() => api.PUT(SHARE, { params })}
          trigger={<Button size="sm">Share</Button>}
        >
          <Notice tone="warn" title="A bot has one memory and one history.">
            {member.name} will be able to learn all of it: your conversations, its files and whatever it
            remembers. They can also have it use the apps that you gave it. To keep something apart, make
            another bot.
          </Notice>
        </Confirm>
      )}
    </ListRow>
  );
}
