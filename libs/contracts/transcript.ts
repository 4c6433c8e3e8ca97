import type { ConversationEvent, Part, Run } from './conversations.ts';

/** The runs after one event. An event that the runs already reflect changes nothing. */
export function applyEvent(runs: readonly Run[], event: ConversationEvent): readonly Run[] {
  switch (event.type) {
    case 'snapshot':
      return event.runs;
    case 'run.queued':
      return runs.some((run) => run.id === event.run.id) ? runs : withRun(runs, event.run);
    case 'run.finished':
      return withRun(runs, event.run);
    case 'run.started':
      return changeLive(runs, event.runId, () => ({ status: 'running', demo: event.demo }));
    case 'part':
      return changeLive(runs, event.runId, (run) => ({ parts: withPart(run.parts, event.part) }));
    case 'text':
      return changeLive(runs, event.runId, (run) => {
        const known = run.parts.find((part) => part.id === event.partId);
        const before = known?.type === 'text' ? known.text : '';
        // After a gap, the text waits for `run.finished`, which carries all of it.
        if (event.offset > before.length) return {};
        const text = before + event.text.slice(before.length - event.offset);
        return { parts: withPart(run.parts, { id: event.partId, type: 'text', text }) };
      });
    case 'conversation':
      return runs;
  }
}

/** All that the bot said in a run. */
export function replyOf(run: Pick<Run, 'parts'>): string {
  return run.parts
    .flatMap((part) => (part.type === 'text' && part.text.trim() ? [part.text.trim()] : []))
    .join('\n\n');
}

function withRun(runs: readonly Run[], run: Run): Run[] {
  return [...runs.filter((other) => other.id !== run.id), run].sort((a, b) => a.seq - b.seq);
}

function withPart(parts: Part[], part: Part): Part[] {
  const index = parts.findIndex((other) => other.id === part.id);
  return index < 0 ? [...parts, part] : parts.with(index, part);
}

function changeLive(runs: readonly Run[], runId: string, change: (run: Run) => Partial<Run>): Run[] {
  return runs.map((run) => (run.id === runId && !run.finishedAt ? { ...run, ...change(run) } : run));
}
