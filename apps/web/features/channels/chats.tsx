import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Channel, type Chat, GROUP_WARNING } from '#contracts/channels';
import {
  Badge,
  Button,
  Confirm,
  IconTile,
  List,
  ListRow,
  Notice,
  PersonAvatar,
} from '../../components/index.ts';
import { api, useBotPath } from '../../core/index.ts';
import { Pair } from './pair.tsx';
import { CHAT } from './requests.ts';

const ROLES: Record<Chat['role'], string> = {
  owner: 'You. Approvals and notices go here.',
  guest: 'A guest, who cannot answer approvals.',
  group: 'A group. The bot answers paired people who mention it.',
};

export function Chats({ channel }: { channel: Channel }): ReactNode {
  const ownerPaired = channel.chats.some(({ role }) => role === 'owner');
  return (
    <List>
      {channel.chats.map((chat) => (
        <ChatRow key={chat.id} chat={chat} />
      ))}
      <ListRow
        title={ownerPaired ? 'Add a person or a group' : 'Pair yourself to begin'}
        description={
          ownerPaired
            ? 'A person pairs with a code. For a group, add the bot to it and mention it there.'
            : 'The bot ignores everyone who is not paired.'
        }
      >
        <Pair channel={channel} ownerPaired={ownerPaired} />
      </ListRow>
    </List>
  );
}

function ChatRow({ chat }: { chat: Chat }): ReactNode {
  const params = { path: { workspaceId: useBotPath().workspaceId, chatId: chat.id } };
  const isGroup = chat.role === 'group';
  const removal = isGroup ? 'Remove' : 'Unpair';
  return (
    <ListRow
      icon={isGroup ? <IconTile icon={Users} /> : <PersonAvatar name={chat.name} />}
      title={
        <>
          {chat.name} {!chat.approved && <Badge tone="warn">Waits for you</Badge>}
        </>
      }
      description={
        <>
          {chat.approved ? ROLES[chat.role] : 'A paired person mentioned the bot in this group.'}{' '}
          <code className="text-xs">{chat.target}</code>
        </>
      }
    >
      {!chat.approved && (
        <Confirm
          title={`Answer in ${chat.name}?`}
          action="Approve the group"
          variant="primary"
          onConfirm={() => api.POST(`${CHAT}/approve`, { params })}
          trigger={
            <Button size="sm" variant="primary">
              Approve
            </Button>
          }
        >
          <Notice tone="warn">{GROUP_WARNING}</Notice>
        </Confirm>
      )}
      <Confirm
        title={`${removal} ${chat.name}?`}
        description="The bot will neither hear that chat nor write to it, also for schedules. Its conversations stay in the workspace."
        action={removal}
        onConfirm={() => api.DELETE(CHAT, { params })}
        trigger={<Button size="sm">{removal}</Button>}
      />
    </ListRow>
  );
}
