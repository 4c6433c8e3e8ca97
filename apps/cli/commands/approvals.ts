import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { type Approval, type Decision, describeSubject, rememberedScope } from '#contracts/approvals';
import { fieldsOf } from '#contracts/elicitation';
import { invalid } from '#errors';
import { collect, confirmed } from '../input.ts';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, note, print, printJson, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

const APPROVALS = '/api/workspaces/{workspaceId}/approvals';
const SHOWN_OF_ALL = 50;

type AnswerOptions = JsonOption & { remember?: boolean; note?: string; field?: string[]; yes?: boolean };

export function register(program: Command): void {
  const approvals = program.command('approvals').description('Answer what your bots are waiting for');
  const command = (usage: string, description: string): Command =>
    approvals.command(usage).description(description).option('--json', 'print JSON');
  const answering = (verdict: Decision['verdict'], description: string): Command =>
    command(`${verdict} [ids...]`, description)
      .option('-m, --note <text>', 'a reason for the bot, or the answer to its question')
      .option('-y, --yes', 'without an id, do not ask before answering the only request')
      .action((ids: string[], options: AnswerOptions) => answer(verdict, ids, options));
  command('list', 'List what waits for you')
    .option('--all', `the latest ${SHOWN_OF_ALL}, answered or not`)
    .action(list);
  answering('allow', 'Allow requests')
    .option('--remember', 'let this bot use this tool from now on')
    .option('--field <name=value>', "a value for a server's form", collect);
  answering('deny', 'Deny requests');
}

function read(session: Session, all = false): Promise<Approval[]> {
  const show = all ? 'all' : 'pending';
  return readPages(
    (page) => session.api.GET(APPROVALS, { params: { ...inWorkspace(session), query: { ...page, show } } }),
    all ? SHOWN_OF_ALL : Infinity,
  );
}

async function list(options: JsonOption & { all?: boolean }): Promise<void> {
  const approvals = await read(await loadSession(), options.all);
  if (options.json) printJson(approvals);
  else if (approvals.length === 0) note('Nothing waits for you.');
  else print(approvals.map(describe).join('\n\n'));
}

function describe({ id, title, subject, status, expiresAt }: Approval): string {
  const account =
    'connection' in subject && subject.connection.account ? `, as ${subject.connection.account}` : '';
  const fields = subject.kind === 'elicitation' && subject.schema ? fieldsOf(subject.schema) : [];
  const details = [
    'reason' in subject ? subject.reason : '',
    describeSubject(subject),
    subject.kind === 'question' ? subject.choices.join(' / ') : '',
    ...fields.map(({ name, type, required }) => `--field ${name}=<${type}>${required ? ' (required)' : ''}`),
  ];
  const state = status === 'pending' ? `expires ${formatTime(expiresAt)}` : status;
  return `${id} (${state})\n${title}${account}\n${details.filter(Boolean).join('\n').replace(/^/gm, '  ')}`;
}

async function answer(verdict: Decision['verdict'], ids: string[], options: AnswerOptions): Promise<void> {
  const session = await loadSession();
  const answered: Approval[] = [];
  for (const approvalId of ids.length > 0 ? ids : await theOnlyOne(session, verdict, options)) {
    const params = inWorkspace(session, { approvalId });
    const form =
      options.field &&
      formOf(await dataOf(session.api.GET(`${APPROVALS}/{approvalId}`, { params })), options.field);
    const body = { verdict, remember: options.remember, note: options.note, form };
    const approval = await dataOf(session.api.PUT(`${APPROVALS}/{approvalId}/decision`, { params, body }));
    answered.push(approval);
    if (approval.remember && approval.subject.kind === 'tool')
      note(rememberedScope(approval.bot.name, approval.subject));
  }
  const lines = answered.map(({ title }) => `${verdict === 'allow' ? 'Allowed' : 'Denied'}: ${title}`);
  printResult(options, ids.length > 1 ? answered : (answered[0] ?? null), lines.join('\n'));
}

async function theOnlyOne(session: Session, verdict: string, options: AnswerOptions): Promise<string[]> {
  const [only, ...others] = await read(session);
  if (!only) throw invalid('nothing_waits', 'Nothing waits for you.', 'See `roost approvals list --all`.');
  if (others.length > 0)
    throw invalid('id_needed', 'Several requests wait.', 'Name them by id: see `roost approvals list`.');
  note(describe(only));
  // A program has no terminal to be asked on.
  return !process.stdin.isTTY || (await confirmed(`Really ${verdict} it?`, options)) ? [only.id] : [];
}

function formOf({ subject }: Approval, pairs: string[]): Decision['form'] {
  const fields = subject.kind === 'elicitation' && subject.schema ? fieldsOf(subject.schema) : [];
  return Object.fromEntries(
    pairs.map((pair) => {
      const [name = '', ...rest] = pair.split('=');
      const text = rest.join('=');
      const type = fields.find((field) => field.name === name)?.type;
      if (type === 'array') return [name, text.split(',')];
      if (type === 'boolean' && /^(true|false)$/.test(text)) return [name, text === 'true'];
      return [
        name,
        (type === 'number' || type === 'integer') && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text,
      ];
    }),
  );
}
