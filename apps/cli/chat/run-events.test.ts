import { expect, test } from 'vitest';
import type { Part, Run } from '#contracts/conversations';
import { RunEvents } from './run-events.ts';

const runOf = (status: Run['status'], ...parts: Part[]) => ({ id: 'run', status, parts }) as Run;
const text = (words: string): Part => ({ id: 'text', type: 'text', text: words });
const approval: Part = { id: 'part', type: 'approval', approvalId: 'approval' };

test('a state that is seen twice, or an older one after a reconnection, repeats nothing', () => {
  const events = new RunEvents();
  const states = [
    runOf('queued'),
    runOf('running', text('Shall I')),
    runOf('running', text('Shall')),
    runOf('running', text('Shall I send it?'), approval),
    runOf('waiting', text('Shall I send it?'), approval),
  ];
  expect(states.flatMap((run) => [...events.since(run)])).toMatchObject([
    { type: 'run.started' },
    { type: 'text', text: 'Shall I' },
    { type: 'text', text: ' send it?' },
    { type: 'approval.requested', approvalId: 'approval' },
    { type: 'run.finished', status: 'waiting', reply: 'Shall I send it?' },
  ]);
});
