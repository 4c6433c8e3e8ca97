import { v7 as newId } from 'uuid';
import { ApprovalDesk, stillPending, whyRefused } from '#approvals';
import { listChats } from '#channels';
import type { Tx } from '#db';
import { conflict, forbidden } from '#errors';
import { type Caller, type CurrentRun, type RoostTool, roostTools } from '#helper';
import { Clock, Extends } from '#platform';
import { CronjobChanges } from './cronjob-changes.ts';
import { consentFor } from './cronjob-consent.ts';
import { CronjobInput, jobOf } from './cronjob-input.ts';
import { planOf, unattended } from './cronjob-plan.ts';
import { reachOf } from './cronjob-reach.ts';

const CHANGES_PER_RUN = 10;

/** The bot may have been talked into anything, so every change is bounded, and its owner allows it or hears of it. */
@Extends(roostTools)
export class CronjobTool implements RoostTool<CronjobInput> {
  readonly name = 'cronjob';
  readonly description =
    'Schedule tasks for later, once or repeatedly. Each run starts with no memory of this chat, so write a prompt ' +
    'that stands alone. Its last message is delivered for it. List jobs to find a job_id and the chats that you can deliver to.';
  readonly input = CronjobInput;
  private readonly counts = new WeakMap<CurrentRun, number>();

  constructor(
    private readonly changes: CronjobChanges,
    private readonly desk: ApprovalDesk,
    private readonly clock: Clock,
  ) {}

  async call(caller: Caller, input: CronjobInput, signal: AbortSignal): Promise<string> {
    const { bot, run, clientId } = caller;
    const { action } = input;
    if (action === 'list') return JSON.stringify(await bot.fenced((tx) => list(tx, caller)));
    if (run) this.count(run);
    // An MCP client that the owner let in calls outside any run. A bot's background process has no such leave.
    else if (!clientId) throw unattended();

    const { plan, request } = await bot.fenced(async (tx) => {
      const planned = await planOf(tx, caller, action, input);
      return { plan: planned, request: await consentFor(tx, caller, planned, this.clock.now()) };
    });
    const approval = request && (await this.desk.ask(caller, request, { signal }));
    if (request && !approval) return stillPending(caller);
    if (approval && approval.status !== 'allowed')
      throw forbidden('not_allowed', whyRefused(approval), 'Leave the schedules as they are.');

    const grounds = { approvalId: approval?.id, askedIn: run?.info.id ?? clientId };
    const { row, message } = await this.changes.make(bot, plan, grounds);
    run?.show({ id: newId(), type: 'notice', text: message });
    return JSON.stringify({ success: true, message, job_id: row.id, job: jobOf(row) });
  }

  private count(run: CurrentRun): void {
    const count = (this.counts.get(run) ?? 0) + 1;
    this.counts.set(run, count);
    if (count > CHANGES_PER_RUN) {
      throw conflict(
        'too_many_changes',
        `One reply can make at most ${CHANGES_PER_RUN} changes to schedules.`,
        'Ask the user to say when to go on.',
      );
    }
  }
}

async function list(tx: Tx, caller: Caller): Promise<object> {
  const { schedules, isOwners } = await reachOf(tx, caller);
  const rows = await tx.schedule.findMany({ where: schedules, orderBy: { id: 'asc' } });
  const chats = (isOwners ? await listChats(tx, caller.bot.botId) : []).map(({ target, name }) => ({
    deliver: target,
    name,
  }));
  return { success: true, count: rows.length, jobs: rows.map(jobOf), chats };
}
