import { ArrowRight, Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Listing } from '#contracts/catalog';
import type { Connection } from '#contracts/connections';
import { Button, ErrorNotice, Loaded } from '../../components/index.ts';
import { api, dataOf, useAction, useBots, useGo, useWorkspace, WorkspaceLink } from '../../core/index.ts';
import { sendMessage, startConversation } from '../chat/requests.ts';
import { ConnectProgress } from '../connections/progress.tsx';
import { GRANT, isTesting, useConnection } from '../connections/queries.ts';
import { counted } from '../connections/status.tsx';
import { AppIcon } from './app-icon.tsx';

const FIRST_BOT = 'Assistant';
const INBOX = 'What is new in my inbox?';
const FIRST_QUESTIONS = new Map([
  ['gmail', INBOX],
  ['mail', INBOX],
  ['google-calendar', 'What is on my calendar this week?'],
  ['google-drive', 'Which of my files changed lately?'],
  ['notion', 'Which Notion pages changed lately?'],
  ['linear', 'Which Linear issues are mine?'],
  ['github', 'Which pull requests wait for my review?'],
]);

/** The first test as it runs, and then the shortest way to an answer that uses the app. */
export function Outcome({
  listing,
  connectionId,
  onBack,
  onClose,
}: {
  listing: Listing;
  connectionId: string;
  onBack: () => void;
  onClose: () => void;
}): ReactNode {
  return (
    <Loaded query={useConnection(connectionId)}>
      {(connection) =>
        connection.status === 'connected' ? (
          <Connected listing={listing} connection={connection} onClose={onClose} />
        ) : (
          <>
            <ConnectProgress connectionId={connectionId} />
            {!isTesting(connection) && (
              <Button className="justify-self-start" onClick={onBack}>
                Change the details
              </Button>
            )}
          </>
        )
      }
    </Loaded>
  );
}

function Connected({
  listing,
  connection,
  onClose,
}: {
  listing: Listing;
  connection: Connection;
  onClose: () => void;
}): ReactNode {
  const { name, account, toolCount, botIds } = connection;
  const bots = useBots().data;
  const bot = bots?.find(({ id }) => botIds.includes(id));
  // The question is sent as the member's own words, so an unreviewed title has no place in it.
  const app = listing.origin === 'directory' ? 'the app that I just connected' : name;
  const question = FIRST_QUESTIONS.get(listing.id) ?? `What can you do with ${app}?`;
  const ask = useFirstQuestion(connection, bot?.id);
  return (
    <>
      <div role="status" className="grid justify-items-center gap-1 py-2 text-center wrap-anywhere">
        <span className="relative mb-3">
          <AppIcon id={listing.id} title={listing.title} className="size-16 rounded-2xl text-2xl" />
          <span className="absolute -right-2 -bottom-2 grid size-6.5 place-items-center rounded-full bg-ok text-surface ring-3 ring-surface">
            <Check />
          </span>
        </span>
        <p className="text-base font-semibold">{name} is connected</p>
        <p className="text-muted">{[account, counted(toolCount, 'tool')].filter(Boolean).join(' · ')}</p>
      </div>
      {(bot ?? bots?.length === 0) && (
        <div className="grid grid-cols-1 gap-2">
          <p className="text-[0.8125rem] text-muted">
            {bot ? `Try it with ${bot.name}:` : `Try it, and Roost makes your first bot, ${FIRST_BOT}:`}
          </p>
          <Button
            variant="primary"
            className="h-auto min-h-10 justify-between py-2 text-left whitespace-normal"
            busy={ask.isPending}
            onClick={() => ask.mutate(question)}
          >
            <span className="flex grow items-center justify-between gap-3">
              {question}
              <ArrowRight />
            </span>
          </Button>
          <ErrorNotice error={ask.error} />
        </div>
      )}
      <div className="flex justify-end gap-2">
        <Button asChild variant="ghost">
          <WorkspaceLink to={`/connections/${connection.id}`}>
            {bot ? 'Its tools and settings' : 'Choose its bots'}
          </WorkspaceLink>
        </Button>
        <Button onClick={onClose}>Done</Button>
      </div>
    </>
  );
}

function useFirstQuestion(
  { id: connectionId }: Connection,
  grantedBotId: string | undefined,
): ReturnType<typeof useAction<string, void>> {
  const workspaceId = useWorkspace().id;
  const go = useGo();
  async function firstBot(): Promise<string> {
    const body = { name: FIRST_BOT, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
    const { id: botId } = await dataOf(
      api.POST('/api/workspaces/{workspaceId}/bots', { params: { path: { workspaceId } }, body }),
    );
    await api.PUT(GRANT, { params: { path: { workspaceId, botId, connectionId } }, body: {} });
    return botId;
  }
  return useAction(async (text: string) => {
    const botId = grantedBotId ?? (await firstBot());
    const conversationId = await startConversation({ workspaceId, botId });
    await sendMessage({ workspaceId, conversationId }, { text });
    await go(`/bots/${botId}/c/${conversationId}`);
  });
}
