import { z } from 'zod';
import type { Approval, Tx } from '#db';
import { type Caller, type RoostTool, roostTools } from '#helper';
import type { PermissionRequest } from '#hermes';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type CommandApprover, commandApprovers, type EndedRun, type RunObserver, runObservers } from '#runs';
import { ApprovalDesk, stillPending, whyRefused } from './approval-desk.ts';
import { Approvals } from './approvals.ts';
import { type LateExecutor, lateExecutors, type LateResult, quoted, subjectOf } from './hooks.ts';

/** Hermes gives up on its own question after 60 s. */
const MAX_COMMAND_HOLD_MS = 55_000;

@Extends(commandApprovers)
@Extends(lateExecutors)
export class DangerousCommands implements CommandApprover, LateExecutor {
  readonly kind = 'command';

  constructor(private readonly desk: ApprovalDesk) {}

  async decide(caller: Caller, { command, description }: PermissionRequest): Promise<'allow' | 'deny'> {
    const answer = await this.desk.ask(
      caller,
      { title: 'run a risky command', subject: { kind: 'command', command, reason: description } },
      { holdMs: Math.min(this.desk.holdMs, MAX_COMMAND_HOLD_MS) },
    );
    if (!answer) caller.run?.markWaiting();
    return answer?.status === 'allowed' ? 'allow' : 'deny';
  }

  execute(_: HeldBot, approval: Approval): Promise<LateResult> {
    const command = quoted(subjectOf(approval, 'command')?.command ?? '');
    return Promise.resolve({
      outcome: 'granted',
      report: `It was blocked only because nobody had answered. The owner now allows exactly this command, once: ${command}. Run it again and carry on.`,
    });
  }
}

const Question = z.object({
  question: z.string().trim().min(1).max(4000),
  choices: z.array(z.string().trim().min(1).max(200)).max(8).default([]).describe('Answers to offer, if any'),
});

@Extends(roostTools)
@Extends(lateExecutors)
export class AskOwnerTool implements RoostTool<z.infer<typeof Question>>, LateExecutor {
  readonly kind = 'question';
  readonly name = 'ask_owner';
  readonly description =
    'Ask your owner a question that you need answered to go on. It reaches them even when they are away.';
  readonly input = Question;

  constructor(private readonly desk: ApprovalDesk) {}

  async call(caller: Caller, question: z.infer<typeof Question>, signal: AbortSignal): Promise<string> {
    const request = { title: 'ask you something', subject: { kind: 'question', ...question } } as const;
    const answer = await this.desk.ask(caller, request, { signal });
    if (!answer) return stillPending(caller);
    return answer.status === 'allowed' ? answerIn(answer) : whyRefused(answer);
  }

  execute(_: HeldBot, approval: Approval): Promise<LateResult> {
    const question = quoted(subjectOf(approval, 'question')?.question ?? '');
    return Promise.resolve({ outcome: null, report: `You asked ${question}. ${answerIn(approval)}` });
  }
}

function answerIn({ note }: Approval): string {
  return `The owner answered: ${quoted(note ?? '')}`;
}

/** Stopping a run takes back what it asked for. A run that a restart interrupted keeps its requests. */
@Extends(runObservers)
export class StoppedRunRequests implements RunObserver {
  constructor(private readonly approvals: Approvals) {}

  async ending(tx: Tx, { botId }: HeldBot, { id, status }: EndedRun): Promise<void> {
    if (status === 'cancelled')
      await this.approvals.withdraw(tx, { botId, runId: id }, 'Its run was stopped.');
  }
}
