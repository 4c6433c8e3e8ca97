import { v7 as newId } from 'uuid';
import type { z } from 'zod';
import { firstRunOf } from '#approvals';
import { chatsOfConversations, listChats } from '#channels';
import { Id } from '#contracts/common';
import { type ScheduleChange, WORKSPACE } from '#contracts/schedules';
import type { Tx } from '#db';
import { conflict, forbidden, invalid, RoostError } from '#errors';
import { type Caller, type CurrentRun, type RoostTool, roostTools } from '#helper';
import { Extends } from '#platform';
import { Alarms } from '../alarms.ts';
import { type Dispatch, NOTHING } from '../firings.ts';
import { ScheduleEditor } from '../schedule-editor.ts';
import { ScheduleNotices } from '../schedule-notices.ts';
import { lock, SCHEDULED, type ScheduleRow } from '../schedule-row.ts';
import { changeOf, CronjobInput, jobOf } from './cronjob-input.ts';
import { type Reach, reachOf } from './cronjob-reach.ts';

const CHANGES_PER_RUN = 10;

type Input = z.output<typeof CronjobInput>;

interface Done {
  row: ScheduleRow;
  /** Such as `paused`. */
  verb: string;
  remark?: string;
  dispatch?: Dispatch;
}

/** The bot may have been talked into anything, so every change is bounded, and its owner hears of it. */
@Extends(roostTools)
export class CronjobTool implements RoostTool<Input> {
  readonly name = 'cronjob';
  readonly description =
    'Schedule tasks for later, once or repeatedly. Each run starts with no memory of this chat, so write a prompt ' +
    'that stands alone. Its last message is delivered for it. List jobs to find a job_id and the chats that you can deliver to.';
  readonly input = CronjobInput;
  private readonly changes = new WeakMap<CurrentRun, number>();

  constructor(
    private readonly editor: ScheduleEditor,
    private readonly notices: ScheduleNotices,
    private readonly alarms: Alarms,
  ) {}

  async call(caller: Caller, input: Input): Promise<string> {
    const { bot, run, clientId } = caller;
    if (input.action === 'list') return JSON.stringify(await bot.fenced((tx) => list(tx, caller)));
    if (run) this.count(run);
    // An MCP client that the owner let in calls outside any run. A bot's background process has no such leave.
    else if (!clientId) throw unattended();

    const {
      row,
      verb,
      remark = '',
      dispatch = NOTHING,
    } = await bot.fenced(async (tx) => {
      const done = await this.apply(tx, caller, input);
      const title = `Your bot ${done.verb} the schedule “${done.row.name}”`;
      await this.notices.tell(
        tx,
        done.row,
        `${done.verb}:${run?.info.id ?? clientId}`,
        title,
        'If nobody asked for that, look at its schedules.',
      );
      return done;
    });
    dispatch();
    this.alarms.set(row);
    const message = `The bot ${verb} the schedule “${row.name}”. ${remark}`.trim();
    run?.show({ id: newId(), type: 'notice', text: message });
    return JSON.stringify({ success: true, message, job_id: row.id, job: jobOf(row) });
  }

  private count(run: CurrentRun): void {
    const count = (this.changes.get(run) ?? 0) + 1;
    this.changes.set(run, count);
    if (count > CHANGES_PER_RUN) {
      throw conflict(
        'too_many_changes',
        `One reply can make at most ${CHANGES_PER_RUN} changes to schedules.`,
        'Ask the user to say when to go on.',
      );
    }
  }

  private async apply(tx: Tx, caller: Caller, input: Input): Promise<Done> {
    const { bot, run, conversationId } = caller;
    const first = run && (await firstRunOf(tx, run.info));
    if (first?.origin === SCHEDULED) {
      const { originRef } = first;
      // A job may end itself once its work is done. Anything more would let it multiply with nobody there.
      const own = (input.job_id ?? originRef) === originRef;
      if (!own || !['pause', 'remove'].includes(input.action)) throw unattended();
      const row = await lock(tx, originRef ?? '');
      if (!row.madeByBot) throw unattended();
      return { row: await this.editor.pause(tx, row), verb: 'paused' };
    }
    const reach = await reachOf(tx, caller);
    if (!reach.isOwners && !['origin', 'local', WORKSPACE].includes(input.deliver ?? 'origin'))
      throw forbidden(
        'no_chats',
        'This job can deliver only to the workspace, or to where it was asked for.',
        'Leave out deliver.',
      );
    if (input.action === 'create') {
      const { place, ...change } = await withDelivery(
        tx,
        conversationId,
        changeOf(input),
        input.deliver ?? 'origin',
      );
      if (!change.prompt || !change.when)
        throw invalid('invalid_arguments', 'A new job needs a prompt and a schedule.', 'Give both.');
      const row = await this.editor.create(
        tx,
        bot,
        { ...change, prompt: change.prompt },
        { ...place, madeByBot: true },
      );
      return { row, verb: 'made' };
    }
    const found = await find(tx, reach, input.job_id);
    if (input.action === 'remove' && found.madeByBot) {
      return {
        row: { ...found, nextAt: null },
        verb: 'removed',
        dispatch: await this.editor.remove(tx, found.id),
      };
    }
    return this.edit(tx, await lock(tx, found.id), conversationId, input);
  }

  private async edit(
    tx: Tx,
    row: ScheduleRow,
    conversationId: string | undefined,
    input: Input,
  ): Promise<Done> {
    if (input.action === 'run')
      return { row, verb: 'ran', dispatch: (await this.editor.runNow(tx, row)).dispatch };
    if (input.action === 'resume') return { row: await this.editor.resume(tx, row), verb: 'resumed' };
    if (input.action !== 'update') {
      const remark = input.action === 'remove' ? 'Only its owner can remove it.' : undefined;
      // The owner did not choose to pass over the mail that comes meanwhile.
      return { row: await this.editor.pause(tx, row, { keepMail: true }), verb: 'paused', remark };
    }
    const { place, ...change } = await withDelivery(tx, conversationId, changeOf(input), input.deliver);
    const changed = await this.editor.change(tx, row, change, place);
    return {
      row: changed,
      verb: 'changed',
      remark: changed.prompt === row.prompt ? undefined : `Its task was: ${row.prompt}`,
    };
  }
}

function unattended(): RoostError {
  return forbidden(
    'unattended',
    'Schedules can be changed only while you are answering a person.',
    'Suggest the change in your reply.',
  );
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

async function find(tx: Tx, { schedules }: Reach, idOrName = ''): Promise<ScheduleRow> {
  const which = Id.safeParse(idOrName).success ? { id: idOrName } : { name: idOrName };
  const [row, another] = await tx.schedule.findMany({ where: { AND: [schedules, which] }, take: 2 });
  if (row && !another) return row;
  throw new RoostError({
    kind: 'not_found',
    code: 'not_found',
    message: 'That job_id does not name one job.',
    fix: 'List the jobs, and use an id from there.',
  });
}

/** `origin` is the chat that this conversation takes place in, or else the conversation itself. */
async function withDelivery(
  tx: Tx,
  conversationId: string | undefined,
  change: ScheduleChange,
  deliver: string | undefined,
): Promise<ScheduleChange & { place?: { conversationId: string } }> {
  if (deliver !== 'origin') return { ...change, deliver: deliver === 'local' ? WORKSPACE : deliver };
  if (!conversationId) return { ...change, deliver: WORKSPACE };
  const chat = (await chatsOfConversations(tx, [conversationId])).get(conversationId);
  return chat
    ? { ...change, deliver: chat.replyTarget }
    : { ...change, deliver: WORKSPACE, place: { conversationId } };
}
