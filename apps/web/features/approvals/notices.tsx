import { Bell, Hand } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Notice } from '#contracts/notices';
import {
  Button,
  ErrorNotice,
  IconTile,
  List,
  ListRow,
  RelativeTime,
  Section,
  Status,
} from '../../components/index.ts';
import { api, useAction, useWorkspace, WorkspaceLink } from '../../core/index.ts';
import { ConnectionRow } from '../connections/connections-page.tsx';
import { useConnections } from '../connections/queries.ts';
import { NOTICES, useNotices } from './queries.ts';

const ON_HOME = 5;

/** All but approvals, which have cards of their own. Seeing them marks them as read. */
export function NoticeList(): ReactNode {
  const { data, error } = useNotices();
  const path = { workspaceId: useWorkspace().id };
  const { mutate: markRead } = useAction(() => api.POST(`${NOTICES}/read`, { params: { path } }));
  useEffect(() => {
    if (data?.unread) markRead();
  }, [data?.unread, markRead]);
  const notices = data?.items.filter(({ kind }) => kind !== 'approval') ?? [];
  if (notices.length === 0) return <ErrorNotice error={error} />;
  return (
    <Section title="Notices">
      <Rows notices={notices} />
    </Section>
  );
}

export function NeedsYou(): ReactNode {
  const { data, error } = useNotices();
  const notices = data?.items;
  const connections = useConnections({ only: 'needs_owner' });
  if (!notices || !connections) return <ErrorNotice error={error} />;
  const broken = connections.filter(
    (connection) => !notices.some(({ link }) => link.endsWith(connection.id)),
  );
  if (notices.length + broken.length === 0) return <Status tone="ok">Nothing needs you right now.</Status>;
  const inbox = (
    <Button asChild size="sm" variant="ghost">
      <WorkspaceLink to="/approvals">See all {notices.length}</WorkspaceLink>
    </Button>
  );
  return (
    <Section title="What needs you" actions={notices.length > 1 && inbox}>
      <Rows notices={notices.slice(0, ON_HOME)}>
        {broken.slice(0, ON_HOME).map((connection) => (
          <ConnectionRow key={connection.id} connection={connection} />
        ))}
      </Rows>
    </Section>
  );
}

function Rows({ notices, children }: { notices: Notice[]; children?: ReactNode }): ReactNode {
  const workspaceId = useWorkspace().id;
  const dismiss = useAction((noticeId: string) =>
    api.DELETE(`${NOTICES}/{noticeId}`, { params: { path: { workspaceId, noticeId } } }),
  );
  return (
    <>
      <ErrorNotice error={dismiss.error} />
      <List>
        {notices.map(({ id, kind, title, body, link, failure, createdAt }) => (
          <ListRow
            key={id}
            icon={<IconTile icon={kind === 'approval' ? Hand : Bell} />}
            title={title}
            description={
              <>
                {body} {failure && `Not delivered by ${failure}`} <RelativeTime time={createdAt} />
              </>
            }
          >
            <Button asChild size="sm">
              <WorkspaceLink to={link}>{kind === 'approval' ? 'Review' : 'Open'}</WorkspaceLink>
            </Button>
            {kind !== 'approval' && (
              <Button size="sm" variant="ghost" onClick={() => dismiss.mutate(id)}>
                Dismiss
              </Button>
            )}
          </ListRow>
        ))}
        {children}
      </List>
    </>
  );
}
