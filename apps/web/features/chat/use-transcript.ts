import { useCallback, useEffect, useState } from 'react';
import type { ConversationEvent, Run } from '#contracts/conversations';
import { applyEvent } from '#contracts/transcript';
import type { StreamState } from '../../core/events.ts';
import { noticeSignOut } from '../../core/api.ts';
import { api, dataOf, useEvents, useRefresh, useWorkspace } from '../../core/index.ts';

const PAGE = 100;

interface Loaded {
  title?: string;
  runs?: readonly Run[];
  cursor?: string | null;
}

export interface Transcript extends Loaded {
  /** `load` is missing once the first message is there, and after a failure. */
  earlier: { load?: () => void; error: unknown; retry: () => void };
  stream: StreamState;
  /** Shows a run that was just sent, without waiting for its event. */
  add: (run: Run) => void;
}

export function useTranscript(conversationId: string): Transcript {
  const workspaceId = useWorkspace().id;
  const refresh = useRefresh();
  const [loaded, setLoaded] = useState<Loaded>({});

  const stream = useEvents<ConversationEvent>(
    conversationId,
    (options) =>
      api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/events', {
        params: { path: { workspaceId, conversationId } },
        ...options,
      }),
    (event) => {
      setLoaded((before) => fold(before, event));
      // These change the list of conversations, whether the bot is awake, or what waits for the reader.
      if (event.type !== 'text' && (event.type !== 'part' || event.part.type === 'approval')) refresh();
    },
  );

  const { cursor } = loaded;
  const [wanted, setWanted] = useState<string | null>();
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    if (!wanted || error) return;
    const params = { path: { workspaceId, conversationId }, query: { cursor: wanted, limit: PAGE } };
    dataOf(api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', { params })).then(
      ({ items, nextCursor }) => {
        setLoaded((now) =>
          now.cursor === wanted
            ? { ...now, cursor: nextCursor, runs: [...items.toReversed(), ...(now.runs ?? [])] }
            : now,
        );
        setWanted(undefined);
      },
      (failure: unknown) => {
        noticeSignOut(failure);
        setError(failure);
      },
    );
  }, [workspaceId, conversationId, wanted, error]);
  const load = useCallback(() => setWanted(cursor), [cursor]);
  const earlier = { load: cursor && !error ? load : undefined, error, retry: () => setError(undefined) };

  const add = useCallback((run: Run) => setLoaded((before) => fold(before, { type: 'run.queued', run })), []);
  return { ...loaded, earlier, stream, add };
}

function fold(before: Loaded, event: ConversationEvent): Loaded {
  if (event.type === 'conversation') return { ...before, title: event.conversation.title };
  if (event.type !== 'snapshot') return { ...before, runs: applyEvent(before.runs ?? [], event) };

  // After a reconnection, earlier runs stay on screen as long as they join up with the snapshot.
  const firstSeq = event.runs[0]?.seq ?? 0;
  const kept = before.runs?.filter((run) => run.seq < firstSeq) ?? [];
  const { title } = event.conversation;
  return kept.at(-1)?.seq === firstSeq - 1 && kept.every((run) => run.finishedAt)
    ? { title, runs: [...kept, ...event.runs], cursor: before.cursor }
    : { title, runs: event.runs, cursor: event.nextCursor };
}
