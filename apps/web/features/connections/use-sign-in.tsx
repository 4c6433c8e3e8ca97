import { type ReactNode, useEffect, useState } from 'react';
import { invalid } from '#errors';
import { ErrorNotice, Notice, Spinner } from '../../components/index.ts';
import { api, dataOf, useAction, useRefresh, useWorkspace } from '../../core/index.ts';
import { ONE } from './queries.ts';

const POLL_MS = 600;
const CLOSED = invalid(
  'window_closed',
  'The sign-in window seems to be closed, and nothing was saved.',
  'Finish there if it is still open, or sign in again.',
);

export interface SignIn {
  /** Call it during a click, or the browser blocks the window. `findId` may first create the connection. */
  start(findId: () => string | Promise<string>): void;
  isStarting: boolean;
  /** What is being waited for, or what went wrong. */
  feedback: ReactNode;
}

interface Waiting {
  connectionId: string;
  url: string;
  popup: Window | null;
}

/** Signs in through a pop-up, so that the member keeps their place. The server says how it ended. */
export function useSignIn(onDone?: (connectionId: string) => void): SignIn {
  const workspaceId = useWorkspace().id;
  const refresh = useRefresh();
  const [waiting, setWaiting] = useState<Waiting>();
  const [problem, setProblem] = useState<unknown>();
  const begin = useAction(async ([popup, findId]: [Window | null, Parameters<SignIn['start']>[0]]) => {
    try {
      const connectionId = await findId();
      const { url } = await dataOf(
        api.POST(`${ONE}/sign-in`, { params: { path: { workspaceId, connectionId } } }),
      );
      if (popup && !popup.closed) popup.location.href = url;
      setWaiting({ connectionId, popup, url });
    } catch (error) {
      popup?.close();
      throw error;
    }
  });

  useEffect(() => {
    if (!waiting) return;
    const { connectionId, popup } = waiting;
    const look = async (): Promise<void> => {
      const wasClosed = popup?.closed;
      const attempt = await dataOf(
        api.GET(`${ONE}/sign-in`, { params: { path: { workspaceId, connectionId } } }),
      );
      // A vendor's page can cut the link to this one and so look closed: the server is still asked after that.
      if (attempt.state === 'waiting') return setProblem(wasClosed ? CLOSED : undefined);
      setWaiting(undefined);
      setProblem(attempt.problem);
      refresh('connections');
      if (attempt.state === 'done') onDone?.(connectionId);
    };
    const timer = setInterval(() => void look().catch(setProblem), POLL_MS);
    return () => clearInterval(timer);
  }, [waiting]);

  return {
    start(findId) {
      setWaiting(undefined);
      setProblem(undefined);
      begin.mutate([window.open('', '_blank', 'popup,width=560,height=720'), findId]);
    },
    isStarting: begin.isPending,
    feedback: (
      <>
        {waiting?.popup && !problem && <Spinner>Waiting for you in the other window</Spinner>}
        {waiting && !waiting.popup && (
          <Notice tone="warn" title="The browser blocked the sign-in window.">
            <a className="underline" href={waiting.url} target="_blank" rel="noreferrer">
              Open it in a new tab
            </a>
          </Notice>
        )}
        <ErrorNotice error={begin.error ?? problem} />
      </>
    ),
  };
}
