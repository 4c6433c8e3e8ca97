import { type Api, dataOf } from '#api-client';
import {
  formatInZone,
  isTrigger,
  type Schedule,
  type ScheduleChange,
  type Trigger,
} from '#contracts/schedules';
import { invalid } from '#errors';
import { findBot } from '../../find-bot.ts';
import { readStandardInput } from '../../input.ts';
import { pickOne } from '../../lookup.ts';
import { formatTime, type JsonOption, printList, printResult } from '../../output.ts';
import { inWorkspace, loadSession, type Session } from '../../session.ts';
import { findSchedule, listSchedules } from './find-schedule.ts';

const OF_BOT = '/api/workspaces/{workspaceId}/bots/{botId}/schedules';
const ONE = '/api/workspaces/{workspaceId}/schedules/{scheduleId}';

type Options = JsonOption & Omit<ScheduleChange, 'prompt'> & { message?: string; connection?: string };

export async function add(bot: string, options: Options): Promise<void> {
  await create(await loadSession(), bot, options);
}

export async function addWebhook(bot: string, options: Options): Promise<void> {
  await create(await loadSession(), bot, options, { kind: 'webhook' });
}

export async function addMailTrigger(bot: string, options: Options): Promise<void> {
  const session = await loadSession();
  const { id: botId } = await findBot(session, bot);
  const { mailboxes } = await dataOf(
    session.api.GET(`${OF_BOT}/choices`, { params: inWorkspace(session, { botId }) }),
  );
  const typed = options.connection ?? (mailboxes.length === 1 ? mailboxes[0]?.id : undefined);
  if (!typed) {
    const fix = mailboxes.length > 0 ? 'Name one with --connection.' : 'Give it a Gmail or Mail connection.';
    throw invalid('mailbox_needed', `The bot has ${mailboxes.length} mailboxes.`, fix);
  }
  const { id } = pickOne(mailboxes, typed, {
    noun: 'mailbox',
    command: 'roost mcp list --bot BOT',
    nameOf: ({ name }) => name,
  });
  await create(session, botId, options, { kind: 'mail', connectionId: id });
}

export async function preview(bot: string, when: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = { ...inWorkspace(session, { botId: (await findBot(session, bot)).id }), query: { when } };
  const found = await dataOf(session.api.GET(`${OF_BOT}/preview`, { params }));
  const times = found.nextRuns.map((time) => `  ${formatInZone(time, found.timeZone)}`);
  printResult(options, found, [`${found.description} (${found.timeZone})`, ...times].join('\n'));
}

export async function list(
  bot: string | undefined,
  options: JsonOption & { triggersOnly: boolean },
): Promise<void> {
  const session = await loadSession();
  const all = await listSchedules(session, bot && (await findBot(session, bot)).id);
  printList(
    options,
    options.triggersOnly ? all.filter(isTrigger) : all,
    {
      name: ({ name }) => name,
      when: ({ description }) => description,
      next: ({ nextRunAt }) => (nextRunAt ? formatTime(nextRunAt) : '-'),
      state: ({ state, problem }) => (problem ? `${state}, failing` : state),
      deliver: ({ deliver }) => deliver,
      id: ({ id }) => id,
    },
    'There are none yet.',
  );
}

export async function describe(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  const schedule = await dataOf(api.GET(ONE, { params }));
  const { name, state, description, timeZone, deliver, problem, prompt } = schedule;
  const lines = [
    `${name} (${state})`,
    `When: ${description} (${timeZone})`,
    `Deliver: ${deliver}`,
    problem && `Problem: ${problem.message} ${problem.fix}`,
    `Task: ${prompt}`,
  ];
  printResult(options, schedule, lines.filter(Boolean).join('\n'));
}

export async function edit(typed: string, options: Options): Promise<void> {
  const { api, params } = await open(typed);
  show(options, 'Changed', await dataOf(api.PATCH(ONE, { params, body: await changeFrom(options) })));
}

export async function pause(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  show(options, 'Paused', await dataOf(api.POST(`${ONE}/pause`, { params })));
}

export async function resume(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  show(options, 'Resumed', await dataOf(api.POST(`${ONE}/resume`, { params })));
}

export async function replaceAddress(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  show(options, 'Replaced the address of', await dataOf(api.POST(`${ONE}/address`, { params })));
}

export async function run(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  const firing = await dataOf(api.POST(`${ONE}/run`, { params }));
  const words = firing.state === 'pending' ? 'It will start after its present run.' : 'Started.';
  printResult(options, firing, firing.reason?.message ?? `${words} See \`roost schedules history\`.`);
}

export async function history(typed: string, options: JsonOption): Promise<void> {
  const { api, params } = await open(typed);
  printList(
    options,
    (await dataOf(api.GET(`${ONE}/history`, { params }))).items,
    {
      time: ({ createdAt }) => formatTime(createdAt),
      cause: ({ cause }) => cause,
      state: ({ state }) => state,
      conversation: ({ conversationId }) => conversationId ?? '-',
      result: ({ reason, summary }) => reason?.message ?? summary,
    },
    'It has not run yet.',
  );
}

export async function results(options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, {});
  printList(
    options,
    (await dataOf(session.api.GET('/api/workspaces/{workspaceId}/schedule-results', { params }))).items,
    {
      time: ({ createdAt }) => formatTime(createdAt),
      schedule: ({ scheduleName }) => scheduleName,
      state: ({ state }) => state,
      result: ({ reason, summary }) => reason?.message ?? summary,
    },
    'None has reported yet.',
  );
}

export async function remove(typed: string, options: JsonOption): Promise<void> {
  const { api, params, schedule } = await open(typed);
  await api.DELETE(ONE, { params });
  printResult(options, schedule, `Removed “${schedule.name}”.`);
}

async function create(session: Session, bot: string, options: Options, trigger?: Trigger): Promise<void> {
  const params = inWorkspace(session, { botId: (await findBot(session, bot)).id });
  const { prompt = '', ...rest } = await changeFrom(options);
  show(
    options,
    'Made',
    await dataOf(session.api.POST(OF_BOT, { params, body: { ...rest, prompt, trigger } })),
  );
}

async function changeFrom({
  message,
  name,
  when,
  timeZone,
  deliver,
  quiet,
  repeat,
}: Options): Promise<ScheduleChange> {
  return {
    prompt: message === '-' ? await readStandardInput() : message,
    name,
    when,
    timeZone,
    deliver,
    quiet,
    repeat,
  };
}

async function open(
  typed: string,
): Promise<{ api: Api; schedule: Schedule; params: { path: { workspaceId: string; scheduleId: string } } }> {
  const session = await loadSession();
  const schedule = await findSchedule(session, typed);
  return { api: session.api, schedule, params: inWorkspace(session, { scheduleId: schedule.id }) };
}

function show(options: JsonOption, verb: string, schedule: Schedule): void {
  const { name, description, nextRunAt, timeZone, webhookUrl } = schedule;
  const lines = [
    `${verb} “${name}”. ${description}.`,
    nextRunAt && `Next: ${formatInZone(nextRunAt, timeZone)} (${timeZone})`,
    webhookUrl && `POST to this secret address, which is not shown again:\n${webhookUrl}`,
  ];
  printResult(options, schedule, lines.filter(Boolean).join('\n'));
}
