import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Conversation } from '#contracts/conversations';
import {
  Confirm,
  Field,
  Input,
  Loaded,
  LoadMore,
  Menu,
  MenuItem,
  SearchInput,
  Skeleton,
} from '../../components/index.ts';
import {
  api,
  isKind,
  useDebounced,
  useGo,
  useParam,
  useWorkspace,
  useWorkspacePages,
} from '../../core/index.ts';
import { SidebarLink, SidebarSection } from '../../shell/sidebar-parts.tsx';

const CONVERSATION = '/api/workspaces/{workspaceId}/conversations/{conversationId}';

export function SidebarConversations(): ReactNode {
  const botId = useParam('botId');
  return botId && <Conversations key={botId} botId={botId} />;
}

function Conversations({ botId }: { botId: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed.trim()) || undefined;
  const conversations = useWorkspacePages(
    ['conversations', botId, search],
    (path, cursor) =>
      api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
        params: { path: { ...path, botId }, query: { cursor, search } },
      }),
    { refetchInterval: 30_000 },
  );
  if (isKind(conversations.error, 'not_found')) return null;
  return (
    <SidebarSection title="Conversations">
      <SearchInput
        label="Search conversations"
        className="mb-1.5 [&_input]:h-8.5 [&_input]:border-transparent [&_input]:bg-hover [&_input]:shadow-none"
        maxLength={200}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Loaded query={conversations} skeleton={<Skeleton className="h-8" />}>
        {(items) =>
          items.length > 0 ? (
            items.map((conversation) => <Row key={conversation.id} conversation={conversation} />)
          ) : (
            <p role="status" className="px-2.5 py-1 text-[0.8125rem] text-muted">
              {search ? 'No title or message matches.' : 'Your first message starts one.'}
            </p>
          )
        }
      </Loaded>
      <LoadMore query={conversations} />
    </SidebarSection>
  );
}

function Row({ conversation }: { conversation: Conversation }): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id, conversationId: conversation.id } };
  const isOpen = useParam('conversationId') === conversation.id;
  const go = useGo();
  const [asking, setAsking] = useState<'rename' | 'delete'>();
  const close = (): void => setAsking(undefined);
  const title = conversation.title || 'Untitled';

  async function remove(): Promise<void> {
    await api.DELETE(CONVERSATION, { params });
    if (isOpen) await go(`/bots/${conversation.botId}`, { replace: true });
  }
  return (
    <div className="group relative">
      <SidebarLink to={`/bots/${conversation.botId}/c/${conversation.id}`} title={title} className="pr-9">
        <span className="truncate">{title}</span>
        {conversation.source !== 'chat' && (
          <span className="ml-auto text-xs text-muted capitalize">{conversation.source}</span>
        )}
      </SidebarLink>
      <div className="absolute top-0.5 right-0.5 group-focus-within:opacity-100 group-hover:opacity-100 has-aria-expanded:opacity-100 pointer-fine:opacity-0">
        <Menu label={`Options for ${title}`} align="start">
          <MenuItem icon={Pencil} onSelect={() => setAsking('rename')}>
            Rename
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={() => setAsking('delete')}>
            Delete
          </MenuItem>
        </Menu>
      </div>
      {asking === 'rename' && (
        <Confirm
          title="Rename conversation"
          action="Rename"
          variant="primary"
          onClose={close}
          onConfirm={(form) => api.PATCH(CONVERSATION, { params, body: { title: form.text('title') } })}
        >
          <Field label="Title">
            <Input name="title" defaultValue={conversation.title} maxLength={200} required />
          </Field>
        </Confirm>
      )}
      {asking === 'delete' && (
        <Confirm
          title={`Delete “${title}”?`}
          description="Its messages and attachments are erased, and the bot can no longer look it up. What the bot noted in its memory or files stays, as do its earlier snapshots."
          action="Delete"
          onClose={close}
          onConfirm={remove}
        />
      )}
    </div>
  );
}
