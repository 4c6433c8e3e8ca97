import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { RoostError, unavailable } from '#errors';
import { ToolRow } from '#helper';
import type { PromptResult, TurnHandlers } from '#hermes';
import { Extensions, Log } from '#platform';
import { type ActiveRun, type Outcome, outcomeOf, STOPPED } from './active-run.ts';
import { AgentPlans } from './agent-plan.ts';
import { AgentPool } from './agent-pool.ts';
import type { AwakeAgent } from './awake-agent.ts';
import { chatCommands, commandApprovers, turnHooks } from './hooks.ts';
import { PromptBuilder } from './prompt-builder.ts';
import { ReplyFiles } from './reply-files.ts';

/** How long Hermes has to stop by itself before its sandbox is ended. */
const STOP_GRACE_MS = 3000;

const CUT_SHORT: Partial<Record<PromptResult['stopReason'], string>> = {
  max_tokens: "The reply reached the model's length limit.",
  max_turn_requests: 'The bot reached its limit of steps for one message.',
};

/** Takes one claimed run through Hermes, and says how it ended. */
@Injectable()
export class TurnRunner {
  constructor(
    private readonly plans: AgentPlans,
    private readonly pool: AgentPool,
    private readonly prompts: PromptBuilder,
    private readonly files: ReplyFiles,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  /** Never rejects. */
  async run(run: ActiveRun): Promise<Outcome> {
    const outcome = await this.answer(run).catch((error: unknown) => this.explain(error, run));
    return run.forcedOutcome ?? outcome;
  }

  private async answer(run: ActiveRun): Promise<Outcome> {
    const { bot, info } = run;
    const command = this.extensions.of(chatCommands).find(({ name }) => info.text.trim() === `/${name}`);
    if (command && info.authorId) {
      run.announce({ type: 'run.started', runId: info.id, demo: false });
      run.say(await command.run(bot, run));
      return { status: 'succeeded', reason: null };
    }

    const notes: string[] = [];
    for (const hook of this.extensions.of(turnHooks)) {
      const told = await hook.beforeTurn(bot, run);
      if (hook.tellsOnce && told.length > 0) run.isRepeatable = false;
      notes.push(...told);
    }
    const plan = await this.plans.of(bot);
    run.demo = plan.demo;
    run.announce({ type: 'run.started', runId: info.id, demo: plan.demo });

    const agent = await this.pool.take(bot, info.conversationId, plan, run.signal);
    agent.caller.run = run;
    agent.caller.latestRun = info;
    try {
      return await this.converse(agent, run, plan.settings.timeZone, notes);
    } finally {
      agent.caller.run = undefined;
      agent.idleSince = performance.now();
    }
  }

  private async converse(
    agent: AwakeAgent,
    run: ActiveRun,
    timeZone: string,
    notes: string[],
  ): Promise<Outcome> {
    const prompt = await this.prompts.build(agent, run.info, timeZone, notes);
    run.signal.throwIfAborted();
    let deadline: NodeJS.Timeout | undefined;
    const stop = (): void => {
      agent.hermes.cancel();
      deadline = setTimeout(() => void this.pool.close(agent), STOP_GRACE_MS);
    };
    run.signal.addEventListener('abort', stop);
    const replying = agent.hermes.prompt(prompt, this.handlersFor(agent, run));
    // Without a mark, a session that dies in its first turn could never be found again, or deleted.
    const marking = agent.knownSeq === 0 ? this.remember(agent, run, 0) : undefined;
    const result = await replying.finally(() => {
      run.signal.removeEventListener('abort', stop);
      clearTimeout(deadline);
      return marking;
    });

    await this.files.attachNamed(agent.caller, run);
    const outcome = run.forcedOutcome ?? judge(result, run);
    await this.remember(agent, run, outcome.reason ? agent.knownSeq : run.info.seq);
    return outcome;
  }

  private remember(agent: AwakeAgent, run: ActiveRun, seq: number): Promise<void> {
    return agent
      .remember(seq)
      .catch((error: unknown) =>
        this.log.warn('a history mark was not written', { runId: run.info.id, error }),
      );
  }

  private handlersFor(agent: AwakeAgent, run: ActiveRun): TurnHandlers {
    const rows = new Map<string, ToolRow>();
    return {
      onEvent(event) {
        // After a model failure, whatever Hermes says is about that failure and is not an answer.
        if (event.type === 'text' && !run.modelFailure) run.say(event.text);
        // The helper shows MCP calls itself, since it knows them exactly.
        if (event.type === 'tool.started' && !event.name.startsWith('mcp__')) {
          rows.set(event.id, new ToolRow(run, { name: event.name, input: event.input }));
        }
        if (event.type === 'tool.finished') {
          const failure = run.signal.aborted ? 'cancelled' : 'failed';
          rows.get(event.id)?.update(event.ok ? 'succeeded' : failure, event.output);
          rows.delete(event.id);
        }
      },
      onPermission: async (request) =>
        (await this.extensions.of(commandApprovers)[0]?.decide(agent.caller, request)) ?? 'deny',
    };
  }

  private explain(error: unknown, run: ActiveRun): Outcome {
    if (run.forcedOutcome) return run.forcedOutcome;
    const fields = { botId: run.bot.botId, runId: run.info.id, error };
    if (!(error instanceof RoostError)) {
      this.log.error('a run failed', fields);
      return outcomeOf(
        'failed',
        unavailable('internal_error', 'Roost could not complete this run.', 'Try again.'),
      );
    }
    if (error.kind === 'unavailable') this.log.warn('a run did not complete', fields);
    return outcomeOf(error.code === 'agent_died' ? 'interrupted' : 'failed', error);
  }
}

function judge({ stopReason, failure }: PromptResult, run: ActiveRun): Outcome {
  if (run.modelFailure) return outcomeOf('failed', run.modelFailure);
  if (stopReason === 'cancelled') return STOPPED;
  if (failure || stopReason === 'refusal') {
    const message = `The bot could not finish: ${failure ?? 'it refused the message.'}`;
    return outcomeOf('failed', {
      code: 'agent_failed',
      message,
      fix: 'Try again, or start a new conversation.',
    });
  }
  const notice = CUT_SHORT[stopReason];
  if (notice) run.show({ id: newId(), type: 'notice', text: notice });
  return { status: run.waiting ? 'waiting' : 'succeeded', reason: null };
}
