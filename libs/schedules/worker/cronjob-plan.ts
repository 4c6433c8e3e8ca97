import { firstRunOf } from '#approvals';
import { chatsOfConversations } from '#channels';
import { Id } from '#contracts/common';
import { type ScheduleChange, WORKSPACE } from '#contracts/schedules';
import type { Tx } from '#db';
import { forbidden, invalid, RoostError } from '#errors';
import type { Caller } from '#helper';
import { lock, SCHEDULED, type ScheduleRow } from '../schedule-row.ts';
import { changeOf, type CronjobInput } from './cronjob-input.ts';
import { type Reach, reachOf } from './cronjob-reach.ts';

/** A change that its caller may ask for, with nothing left to look up. An approval stores it as JSON. */
export interface Plan {
  version: 1;
  /** `end` is a job that pauses itself. */
  action: Exclude<CronjobInput['action'], 'list'> | 'end';
  /** Empty for a new one. */
  scheduleId: string;
  change: ScheduleChange;
  /** Present if it is to deliver to where it was asked for. */
  here?: { conversationId?: string };
}

export function unattended(): RoostError {
  return forbidden(
    'unattended',
    'Schedules can be changed only while you are answering a person.',
    'Suggest the change in your reply.',
  );
}

export async function planOf(
  tx: Tx,
  caller: Caller,
  action: Exclude<CronjobInput['action'], 'list'>,
  input: CronjobInput,
): Promise<Plan> {
  const first = caller.run && (await firstRunOf(tx, caller.run.info));
  if (first?.origin === SCHEDULED) {
    const scheduleId = first.originRef ?? '';
    // A job may end itself once its work is done. Anything more would let it multiply with nobody there.
    const endsItself = (input.job_id ?? scheduleId) === scheduleId && ['pause', 'remove'].includes(action);
    if (!endsItself || !(await lock(tx, scheduleId)).madeByBot) throw unattended();
    return { version: 1, action: 'end', scheduleId, change: {} };
  }
  const reach = await reachOf(tx, caller);
  if (!reach.isOwners && !['origin', 'local', WORKSPACE].includes(input.deliver ?? 'origin'))
    throw forbidden(
      'no_chats',
      'This job can deliver only to the workspace, or to where it was asked for.',
      'Leave out deliver.',
    );
  const isNew = action === 'create';
  const scheduleId = isNew ? '' : (await find(tx, reach, input.job_id)).id;
  if (!isNew && action !== 'update') return { version: 1, action, scheduleId, change: {} };

  const change = changeOf(input);
  if (isNew && !(change.prompt && change.when))
    throw invalid('invalid_arguments', 'A new job needs a prompt and a schedule.', 'Give both.');
  const { deliver, here } = await deliveryOf(tx, caller, input.deliver ?? (isNew ? 'origin' : undefined));
  return { version: 1, action, scheduleId, change: { ...change, deliver }, here };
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
async function deliveryOf(
  tx: Tx,
  { conversationId }: Caller,
  deliver: string | undefined,
): Promise<Pick<ScheduleChange, 'deliver'> & Pick<Plan, 'here'>> {
  if (deliver !== 'origin') return { deliver: deliver === 'local' ? WORKSPACE : deliver };
  const chat = conversationId && (await chatsOfConversations(tx, [conversationId])).get(conversationId);
  return chat ? { deliver: chat.replyTarget, here: {} } : { deliver: WORKSPACE, here: { conversationId } };
}
