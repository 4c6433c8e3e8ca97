import { useEffect, useEffectEvent, useState, useSyncExternalStore } from 'react';
import { readEvents } from '#api-client';
import { noticeSignOut } from './api.ts';

export interface StreamState {
  /** The server refused the stream, and it has ended. */
  error?: unknown;
  reconnecting?: boolean;
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener('visibilitychange', notify);
  return () => document.removeEventListener('visibilitychange', notify);
}

/** Follows a stream while the component is in sight. It starts again when `key` changes, and waits while that is null. */
export function useEvents<Event>(
  key: string | null,
  open: (options: { signal: AbortSignal; parseAs: 'stream' }) => Promise<{ response: Response }>,
  onEvent: (event: Event) => void,
): StreamState {
  const [state, setState] = useState<StreamState>({});
  // A browser opens at most six connections to one server, so streams in background tabs would stall the rest.
  const hidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  const connect = useEffectEvent(open);
  const deliver = useEffectEvent(onEvent);

  useEffect(() => {
    if (key === null || hidden) return;
    const left = new AbortController();
    async function attempt(signal: AbortSignal): Promise<{ response: Response }> {
      let reconnecting = true;
      try {
        const reply = await connect({ signal, parseAs: 'stream' });
        reconnecting = false;
        return reply;
      } finally {
        if (!signal.aborted) setState({ reconnecting });
      }
    }
    async function follow(): Promise<void> {
      for await (const event of readEvents<Event>(attempt, left.signal)) deliver(event);
    }
    follow().catch((error: unknown) => {
      noticeSignOut(error);
      setState({ error });
    });
    return () => left.abort();
  }, [key, hidden]);
  return state;
}
