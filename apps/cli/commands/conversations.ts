import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { isFinal, type Run } from '#contracts/conversations';
import { RunEvents } from '../chat/run-events.ts';
import { textRenderer } from '../chat/render.ts';
import { findBot } from '../find-bot.ts';
import { confirmed, wholeNumber } from '../input.ts';
import { saveDownload } from '../local-files.ts';
import { readPages } from '../lookup.ts';
import { formatTime, type JsonOption, print, printJson, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

type ListOptions = JsonOption & { limit: number };

const CONVERSATION = '/api/workspaces/{workspaceId}/conversations/{conversationId}';

export function register(program: Command): void {
  const conversations = program.command('conversations').description('Read and manage conversations');
  const listing = (usage: string, description: string): Command =>
    conversations
      .command(usage)
      .description(description)
      .option('--limit <number>', 'at most this many', wholeNumber, 50)
      .option('--json', 'print JSON');
  listing('list [bot]', "List a bot's conversations, latest first").action(
    (bot: string | undefined, options: ListOptions) => list(bot, undefined, options),
  );
  listing('search <bot> <words...>', 'Find those that hold every word').action(
    (bot: string, words: string[], options: ListOptions) => list(bot, words.join(' '), options),
  );
  conversations.command('show <id>').description('Print one').option('--json', 'print JSON').action(show);
  conversations
    .command('download <file-id> <path>')
    .description('Save a file from one, or print it with -')
    .action(download);
  conversations
    .command('rename <id> <title>')
    .description('Give one a title')
    .option('--json', 'print JSON')
    .action(rename);
  conversations
    .command('stop <id>')
    .description('Stop its reply, and any waiting messages')
    .option('--json', 'print JSON')
    .action(stop);
  conversations
    .command('delete <id>')
    .description('Delete one')
    .option('-y, --yes', 'do not ask')
    .action(remove);
}

async function list(
  bot: string | undefined,
  search: string | undefined,
  options: ListOptions,
): Promise<void> {
  const session = await loadSession();
  const { id: botId } = await findBot(session, bot);
  const found = await readPages(
    (page) =>
      session.api.GET('/api/workspaces/{workspaceId}/bots/{botId}/conversations', {
        params: { ...inWorkspace(session, { botId }), query: { ...page, search } },
      }),
    options.limit,
  );
  printList(
    options,
    found,
    { id: ({ id }) => id, updated: ({ updatedAt }) => formatTime(updatedAt), title: ({ title }) => title },
    'No conversation was found.',
  );
}

async function show(conversationId: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, { conversationId });
  const conversation = await dataOf(session.api.GET(CONVERSATION, { params }));
  const runs = await runsOf(session, conversationId);
  if (options.json) return printJson({ ...conversation, runs });

  print(conversation.title);
  for (const run of runs) {
    const files = run.attachments.map(({ name, id }) => `\n[file] ${name} (${id})`).join('');
    print(`\n${run.authorName}, ${formatTime(run.createdAt)}:\n${run.text.replace(/^/gm, '> ')}${files}\n`);
    const render = textRenderer(print);
    for (const event of new RunEvents().since(run)) render(event);
    if (!run.finishedAt) print(`\n[${run.status}]`);
  }
}

async function download(attachmentId: string, path: string): Promise<void> {
  const session = await loadSession();
  const { response } = await session.api.GET('/api/workspaces/{workspaceId}/attachments/{attachmentId}', {
    params: inWorkspace(session, { attachmentId }),
    parseAs: 'stream',
  });
  await saveDownload(response, path);
  if (path !== '-') print(`Saved ${path}.`);
}

async function rename(conversationId: string, title: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, { conversationId });
  const conversation = await dataOf(session.api.PATCH(CONVERSATION, { params, body: { title } }));
  printResult(options, conversation, `It is now "${conversation.title}".`);
}

async function stop(conversationId: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const open = (await runsOf(session, conversationId)).filter(({ status }) => !isFinal(status));
  // The last first, or stopping one would start the next.
  for (const { id: runId } of open.toReversed())
    await session.api.POST('/api/workspaces/{workspaceId}/runs/{runId}/stop', {
      params: inWorkspace(session, { runId }),
    });
  printResult(
    options,
    open.map(({ id }) => ({ id })),
    open.length > 0 ? 'Stopped.' : 'Nothing was running.',
  );
}

async function runsOf(session: Session, conversationId: string): Promise<Run[]> {
  const params = inWorkspace(session, { conversationId });
  const runs = await readPages((query) =>
    session.api.GET(`${CONVERSATION}/runs`, { params: { ...params, query } }),
  );
  return runs.sort((a, b) => a.seq - b.seq);
}

async function remove(conversationId: string, options: { yes?: boolean }): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, { conversationId });
  const { title } = await dataOf(session.api.GET(CONVERSATION, { params }));
  if (!(await confirmed(`Delete "${title}"?`, options))) return;
  await session.api.DELETE(CONVERSATION, { params });
  print(`Deleted "${title}". What the bot noted in its memory or files stays, as do its earlier snapshots.`);
}
