import { LogIn } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Connection } from '#contracts/connections';
import type { ToolPart } from '#contracts/conversations';
import { invalid } from '#errors';
import { Button, ErrorNotice, Notice, Spinner } from '../../components/index.ts';
import { api, dataOf, useAction, useRefresh, WorkspaceLink } from '../../core/index.ts';
import { ONE, useConnectionParams, useConnections } from './queries.ts';

const POLL_MS = 600;

/** Names where the member is about to sign in. */
function placeOf({ address, name, transport }: Connection): string {
  return (transport !== 'built-in' && URL.parse(address)?.host) || name;
}

/** Signs in through a pop-up, so that the member keeps their place. The server says how it ended. */
export function SignInButton({ connection, quiet }: { connection: Connection; quiet?: boolean }): ReactNode {
  const params = useConnectionParams(connection.id);
  const refresh = useRefresh();
  const [waiting, setWaiting] = useState<{ popup: Window | null; url: string }>();
  const [problem, setProblem] = useState<unknown>();
  const begin = useAction(async (popup: Window | null) => {
    const { url } = await dataOf(api.POST(`${ONE}/sign-in`, { params })).catch((error: unknown) => {
      popup?.close();
      throw error;
    });
    if (popup && !popup.closed) popup.location.href = url;
    setWaiting({ popup, url });
  });

  useEffect(() => {
    if (!waiting) return;
    const look = async (): Promise<void> => {
      const wasClosed = waiting.popup?.closed;
      const attempt = await dataOf(api.GET(`${ONE}/sign-in`, { params }));
      // A vendor's page can cut the link to this one and so look closed: the server is still asked after that.
      if (attempt.state === 'waiting') return setProblem(wasClosed ? CLOSED : undefined);
      setWaiting(undefined);
      setProblem(attempt.problem);
      refresh('connections');
    };
    const timer = setInterval(() => void look().catch(setProblem), POLL_MS);
    return () => clearInterval(timer);
  }, [waiting]);

  function start(): void {
    setWaiting(undefined);
    setProblem(undefined);
    // During the click, or the browser blocks it.
    begin.mutate(window.open('', '_blank', 'popup,width=560,height=720'));
  }
  return (
    <div className="grid justify-items-start gap-2">
      <Button
        variant={quiet ? 'secondary' : 'primary'}
        size="sm"
        icon={LogIn}
        busy={begin.isPending}
        onClick={start}
      >
        {quiet ? 'Sign in again' : `Sign in to ${placeOf(connection)}`}
      </Button>
      {waiting?.popup && !problem && <Spinner>Waiting for you in the other window</Spinner>}
      {waiting && !waiting.popup && (
        <Notice tone="warn" title="The browser blocked the sign-in window.">
          <a className="underline" href={waiting.url} target="_blank" rel="noreferrer">
            Open it in a new tab
          </a>
        </Notice>
      )}
      <ErrorNotice error={begin.error ?? problem} />
    </div>
  );
}

const CLOSED = invalid(
  'window_closed',
  'The sign-in window seems to be closed, and nothing was saved.',
  'Finish there if it is still open, or sign in again.',
);

/** Under a tool call that stalled. */
export function MendSignIn({ part }: { part: ToolPart }): ReactNode {
  const mine = useConnections().data?.items;
  const refresh = useRefresh();
  useEffect(() => refresh('connections'), []);
  const connection = mine?.find(({ id }) => id === part.connection?.id);
  if (!mine) return null;
  if (!connection)
    return <Notice tone="warn">Only the owner of {part.connection?.name} can sign in to it again.</Notice>;
  if (connection.status === 'connected')
    return <Notice tone="ok">{connection.name} is signed in. Ask the bot to try again.</Notice>;
  if (canSignIn(connection)) return <SignInButton connection={connection} />;
  return (
    <Button asChild size="sm">
      <WorkspaceLink to={`/connections/${connection.id}`}>Change its credential</WorkspaceLink>
    </Button>
  );
}

export function canSignIn({ auth, transport }: Connection): boolean {
  return auth === 'oauth' || (auth === 'none' && (transport === 'http' || transport === 'sse'));
}
