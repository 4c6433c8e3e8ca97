import { type ApprovalRequest, CONTINUATION } from '#approvals';
import { isVoiceNote, resolveTarget } from '#channels';
import type { Attachment } from '#contracts/conversations';
import { WORKSPACE } from '#contracts/schedules';
import type { Tx } from '#db';
import type { Caller, CurrentRun } from '#helper';
import { readWhen } from '../timing/read-when.ts';
import { describeTiming } from '../timing/timing.ts';
import type { Plan } from './cronjob-plan.ts';

/** Tools that bring in nothing but what the owner or the bot itself wrote. */
const INWARD_TOOLS = new Set([
  'cronjob',
  'ask_owner',
  'clarify',
  'todo',
  'memory',
  'skills_list',
  'skill_view',
]);
const VERBS = {
  create: 'Make',
  update: 'Change',
  pause: 'Pause',
  resume: 'Resume',
  remove: 'Remove',
  run: 'Run',
};

/**
 * What to ask the owner first, if anything. A schedule's task is obeyed as the owner's word for as long as it
 * lasts, and its results leave without approval, so a stranger's text must not be able to set either.
 */
export async function consentFor(
  tx: Tx,
  { bot: { botId }, run }: Caller,
  plan: Plan,
  now: Date,
): Promise<ApprovalRequest | undefined> {
  const { action, scheduleId, change, here } = plan;
  if (action === 'end') return undefined;
  const row = scheduleId ? await tx.schedule.findUniqueOrThrow({ where: { id: scheduleId } }) : undefined;
  const { prompt, deliver, when, name, repeat } = change;
  const chat =
    deliver && deliver.toLowerCase() !== WORKSPACE ? await resolveTarget(tx, botId, deliver) : undefined;

  const rewrites = row && prompt && prompt !== row.prompt;
  const reachesOthers = chat && chat.role !== 'owner' && (row ? deliver !== row.chatTarget : !here);
  const reason =
    (rewrites && "It replaces the schedule's task.") ||
    (reachesOthers && 'Other people will get its results.') ||
    (run &&
      (await hasReadOutside(tx, run)) &&
      'In this turn the bot has read things that others may have written.');
  if (!reason) return undefined;

  const { timeZone } = row ?? (await tx.bot.findUniqueOrThrow({ where: { id: botId } }));
  const timing = when ? readWhen(when, timeZone, now) : undefined;
  // A yes can come days later, when "tomorrow at 9" means another day than the one that it was given for.
  const shown = timing?.kind === 'once' ? `${timing.at.slice(0, 16)}Z` : when;
  const summary = [
    `${VERBS[action]} ${row ? `the schedule “${row.name}”` : 'a schedule'}`,
    name && `Name: ${name}`,
    timing && `When: ${describeTiming(timing, timeZone)} (${timeZone})`,
    repeat !== undefined && `Runs: ${repeat ?? 'without end'}`,
    deliver && `Results go to: ${chat ? `${chat.name} (${chat.target})` : 'the workspace'}`,
    `\nTask: ${prompt ?? row?.prompt}`,
    rewrites && `\nIn place of: ${row.prompt}`,
  ];
  return {
    title: `${VERBS[action].toLowerCase()} a schedule`,
    subject: {
      kind: 'schedule',
      summary: summary.filter(Boolean).join('\n'),
      reason,
      plan: JSON.stringify({ ...plan, change: { ...change, when: shown } }),
    },
  };
}

async function hasReadOutside(tx: Tx, { info, parts, isFull }: CurrentRun): Promise<boolean> {
  // A run that carries on after an approval begins with that call's result.
  if (isFull || info.origin === CONTINUATION) return true;
  if (parts.some((part) => part.type === 'tool' && (part.connection || !INWARD_TOOLS.has(part.name))))
    return true;
  const { attachments } = await tx.run.findUniqueOrThrow({
    where: { id: info.id },
    select: { attachments: true },
  });
  return !(attachments as Attachment[]).every((file) => isVoiceNote(info.origin, file));
}
