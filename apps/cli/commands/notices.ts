import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

const NOTICES = '/api/workspaces/{workspaceId}/notices';
const SETTINGS = '/api/workspaces/{workspaceId}/notice-settings';

export function register(program: Command): void {
  const notices = program.command('notices').description('See what needs you, and choose how you hear of it');
  const command = (usage: string, description: string, isDefault = false): Command =>
    notices.command(usage, { isDefault }).description(description).option('--json', 'print JSON');
  command('list', 'List open notices', true).action(list);
  command('read', 'Mark them all as read').action(markRead);
  command('dismiss <id>', 'Dismiss a notice').action(dismiss);
  command('mail', 'Switch notices by mail on or off')
    .addArgument(new Argument('<state>').choices(['on', 'off']))
    .action(mail);
  command('webhook [url]', 'Show your webhook, or set it and print its signing secret')
    .option('--test', 'send it a test')
    .option('--remove', 'remove it')
    .action(webhook);
}

async function list(options: JsonOption): Promise<void> {
  const session = await loadSession();
  printList(
    options,
    await readPages((query) => session.api.GET(NOTICES, { params: { ...inWorkspace(session), query } })),
    { time: ({ createdAt }) => formatTime(createdAt), notice: ({ title }) => title, id: ({ id }) => id },
    'Nothing needs you.',
  );
}

async function markRead(options: JsonOption): Promise<void> {
  const session = await loadSession();
  await session.api.POST(`${NOTICES}/read`, { params: inWorkspace(session) });
  printResult(options, { unread: 0 }, 'All are marked as read.');
}

async function dismiss(noticeId: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  await session.api.DELETE(`${NOTICES}/{noticeId}`, { params: inWorkspace(session, { noticeId }) });
  printResult(options, { id: noticeId }, 'Dismissed.');
}

async function mail(state: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session);
  await session.api.PATCH(SETTINGS, { params, body: { byMail: state === 'on' } });
  const settings = await dataOf(session.api.GET(SETTINGS, { params }));
  printResult(
    options,
    settings,
    settings.mailAvailable ? `Notices by mail are ${state}.` : 'Saved, but this installation sends no mail.',
  );
}

async function webhook(
  url: string | undefined,
  options: JsonOption & { test?: boolean; remove?: boolean },
): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session);
  if (url) {
    const made = await dataOf(session.api.PUT(`${SETTINGS}/webhook`, { params, body: { url } }));
    printResult(options, made, `Its signing secret, shown this once: ${made.secret}`);
  }
  if (options.test) await session.api.POST(`${SETTINGS}/webhook/test`, { params });
  if (options.remove) await session.api.DELETE(`${SETTINGS}/webhook`, { params });
  if (url) return;
  const settings = await dataOf(session.api.GET(SETTINGS, { params }));
  const state = options.test ? 'took the test' : 'gets your notices';
  printResult(
    options,
    settings,
    settings.webhookOrigin ? `${settings.webhookOrigin} ${state}.` : 'You have no webhook.',
  );
}
