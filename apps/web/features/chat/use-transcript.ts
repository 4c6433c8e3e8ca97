import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useCallback, useState } from 'react';
import type { ConversationEvent, Run } from '#contracts/conversations';
import { applyEvent } from '#contracts/transcript';
import type { StreamState } from '../../core/events.ts';
import { api, dataOf, useEvents, useRefresh, useWorkspace } from '../../core/index.ts';

interface Loaded {
  title?: string;
  runs?: readonly Run[];
  cursor?: string | null;
}

export interface Transcript extends Loaded {
  hasEarlier: boolean;
  earlier: UseMutationResult<void, Error, void>;
  stream: StreamState;
  /** Shows a run that was just sent, without waiting for its event. */
  add: (run: Run) => void;
}

export function useTranscript(conversationId: string): Transcript {
  const path = { workspaceId: useWorkspace().id, conversationId };
  const refresh = useRefresh();
  const [loaded, setLoaded] = useState<Loaded>({});

  const stream = useEvents<ConversationEvent>(
    conversationId,
    (options) =>
      api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/events', {
        params: { path },
        ...options,
      }),
    (event) => {
      setLoaded((before) => fold(before, event));
      // These change the list of conversations, whether the bot is awake, or what waits for the reader.
      if (event.type !== 'text' && (event.type !== 'part' || event.part.type === 'approval')) refresh();
    },
  );

  const earlier = useMutation({
    async mutationFn() {
      const { cursor } = loaded;
      const query = { cursor: cursor ?? undefined, limit: 40 };
      const page = await dataOf(
        api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', {
          params: { path, query },
        }),
      );
      setLoaded((now) =>
        now.cursor === cursor
          ? { ...now, cursor: page.nextCursor, runs: [...page.items.toReversed(), ...(now.runs ?? [])] }
          : now,
      );
    },
  });

  const add = useCallback((run: Run) => setLoaded((before) => fold(before, { type: 'run.queued', run })), []);
  return { ...loaded, hasEarlier: Boolean(loaded.cursor), earlier, stream, add };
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
