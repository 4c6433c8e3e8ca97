import { Send } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  type Channel,
  type DeliveryState,
  type OutboxMessage,
  type OutboxQuery,
  PLATFORM_TITLES,
} from '#contracts/channels';
import {
  Badge,
  Button,
  Dialog,
  EmptyState,
  ErrorNotice,
  List,
  Loaded,
  LoadMore,
  RelativeTime,
  Segmented,
  Status,
  type Tone,
} from '../../components/index.ts';
import { api, useAction, useBotPath, useWorkspacePages } from '../../core/index.ts';
import { CHANNEL, useChannelPath, WATCHING } from './requests.ts';

const STATES: Record<DeliveryState, [Tone, string]> = {
  queued: ['info', 'Waiting'],
  sent: ['ok', 'Sent'],
  failed: ['danger', 'Failed'],
  unknown: ['warn', 'Outcome unknown'],
};

const VIEWS = [
  { value: 'all', label: 'All' },
  { value: 'undelivered', label: 'Not confirmed' },
] as const;

export function Outbox({ channel }: { channel: Channel }): ReactNode {
  const title = PLATFORM_TITLES[channel.platform];
  const trigger = (
    <Button size="sm">
      Outbox {channel.undelivered > 0 && <Badge tone="warn">{channel.undelivered} not confirmed</Badge>}
    </Button>
  );
  return (
    <Dialog
      wide
      title={`${title} outbox`}
      description={`The last 30 days. A message counts as sent once ${title} has confirmed it.`}
      trigger={trigger}
    >
      <Messages channel={channel} />
    </Dialog>
  );
}

function Messages({ channel }: { channel: Channel }): ReactNode {
  const path = useChannelPath(channel);
  const [show, setShow] = useState<OutboxQuery['show']>(channel.undelivered > 0 ? 'undelivered' : 'all');
  const messages = useWorkspacePages(
    ['outbox', channel.id, show],
    (_, cursor) => api.GET(`${CHANNEL}/outbox`, { params: { path, query: { cursor, show, limit: 20 } } }),
    WATCHING,
  );
  return (
    <>
      <Segmented label="Show" value={show} onChange={setShow} options={VIEWS} />
      <Loaded query={messages}>
        {(items) =>
          items.length === 0 ? (
            <EmptyState icon={Send} title="Nothing here" />
          ) : (
            <List>
              {items.map((message) => (
                <Message key={message.id} message={message} />
              ))}
            </List>
          )
        }
      </Loaded>
      <LoadMore query={messages} />
    </>
  );
}

function Message({ message }: { message: OutboxMessage }): ReactNode {
  const params = { path: { workspaceId: useBotPath().workspaceId, outboxMessageId: message.id } };
  const dealWith = useAction((action: 'resend' | 'dismiss') =>
    api.POST(`/api/workspaces/{workspaceId}/outbox/{outboxMessageId}/${action}`, { params }),
  );
  const [tone, state] = STATES[message.state];
  return (
    <li className="grid grid-cols-1 gap-1.5 px-4 py-3 text-sm">
      <div className="flex flex-wrap justify-between gap-x-3">
        <span className="text-muted wrap-anywhere">
          To {message.chatName}, <RelativeTime time={message.createdAt} />
        </span>
        <Status tone={tone}>{state}</Status>
      </div>
      <p className="line-clamp-2 wrap-anywhere">{message.preview}</p>
      {message.problem && (
        <p className="text-muted">
          {message.problem.message}{' '}
          {message.state === 'queued' ? 'Roost will try again.' : message.problem.fix}
        </p>
      )}
      {message.needsYou && (
        <div className="flex gap-2">
          <Button size="sm" disabled={dealWith.isPending} onClick={() => dealWith.mutate('resend')}>
            Send again
          </Button>
          <Button size="sm" disabled={dealWith.isPending} onClick={() => dealWith.mutate('dismiss')}>
            Dismiss
          </Button>
        </div>
      )}
      <ErrorNotice error={dealWith.error} />
    </li>
  );
}
