import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_RUNS_PER_BOT } from '#contracts/quotas';
import { nextSteps } from './next-steps.ts';

const openRuns = fc
  .array(fc.record({ conversation: fc.nat(12), running: fc.boolean(), stopRequested: fc.boolean() }), {
    maxLength: 40,
    size: 'max',
  })
  .map((drafts) =>
    drafts.map(({ conversation, running, stopRequested }, seq) => ({
      id: String(seq),
      seq,
      conversationId: String(conversation),
      status:
        running && drafts.findIndex((draft) => draft.conversation === conversation) === seq
          ? 'running'
          : 'queued',
      stopRequested,
    })),
  );

test('only the first waiting message of an idle conversation starts, up to the limit', () => {
  const property = fc.property(openRuns, (open) => {
    const { start } = nextSteps(open, () => true);
    const running = open.filter((run) => run.status === 'running');
    const live = open.filter((run) => run.status === 'running' || !run.stopRequested);
    const firstInLine = live.filter(
      (run) => run === live.find((other) => other.conversationId === run.conversationId),
    );
    const startable = firstInLine.filter((run) => run.status === 'queued');
    expect(start).toEqual(startable.slice(0, Math.max(0, MAX_RUNS_PER_BOT - running.length)));
  });
  fc.assert(property, { seed: 1 });
});
