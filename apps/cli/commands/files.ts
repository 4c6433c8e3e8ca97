import { basename, posix } from 'node:path';
import type { Command } from 'commander';
import { dataOf, fileBody } from '#api-client';
import { BOT, openBot } from '../find-bot.ts';
import { openForUpload, saveDownload } from '../local-files.ts';
import { formatTime, type JsonOption, note, print, printList, printResult } from '../output.ts';

export function register(program: Command): void {
  const files = program
    .command('files')
    .description("Work with a bot's files. Paths start in its working folder; ~/ is its home");
  files
    .command('list <bot> [folder]')
    .description('List a folder')
    .option('--json', 'print JSON')
    .action(list);
  files
    .command('download <bot> <path> [local-path]')
    .description('Save a file here, or print it with -')
    .action(download);
  files.command('upload <bot> <local-path> [path]').description('Add or replace a file').action(upload);
  files
    .command('remove <bot> <path>')
    .description('Delete a file or a folder; `roost history` can undo it')
    .action(remove);
  files
    .command('usage [bot]')
    .description('Show how much it keeps')
    .option('--json', 'print JSON')
    .action(usage);
}

function inHome(typed: string): { path: string } {
  const fromHome = /^(?:~|\/home\/bot)(\/.*)?$/s.exec(typed);
  if (fromHome) return { path: posix.join('.', fromHome[1] ?? '') };
  return { path: typed.startsWith('/') ? typed : posix.join('work', typed) };
}

async function list(bot: string, folder: string | undefined, options: JsonOption): Promise<void> {
  const { api, params } = await openBot(bot);
  const { items, total } = await dataOf(
    api.GET(`${BOT}/files`, { params: { ...params, query: inHome(folder ?? '') } }),
  );
  printList(
    options,
    items,
    {
      name: ({ name, kind }) => (kind === 'folder' ? `${name}/` : name),
      bytes: ({ kind, size }) => (kind === 'file' ? String(size) : ''),
      changed: ({ modifiedAt }) => formatTime(modifiedAt),
    },
    'The folder is empty.',
  );
  if (total > items.length) note(`These are the first ${items.length} of ${total}.`);
}

async function download(bot: string, path: string, localPath: string | undefined): Promise<void> {
  const { api, params } = await openBot(bot);
  const target = localPath ?? posix.basename(path);
  const { response } = await api.GET(`${BOT}/files/content`, {
    params: { ...params, query: inHome(path) },
    parseAs: 'stream',
  });
  await saveDownload(response, target);
  if (target !== '-') print(`Saved ${target}.`);
}

async function upload(bot: string, localPath: string, path: string | undefined): Promise<void> {
  const content = await openForUpload(localPath);
  const { api, params } = await openBot(bot);
  const query = inHome(!path || path.endsWith('/') ? (path ?? '') + basename(localPath) : path);
  await api.PUT(`${BOT}/files/content`, { params: { ...params, query }, ...fileBody(content) });
  print(`Uploaded ~/${query.path}.`);
}

async function remove(bot: string, path: string): Promise<void> {
  const { api, params } = await openBot(bot);
  await api.DELETE(`${BOT}/files`, { params: { ...params, query: inHome(path) } });
  print(`Deleted ${path}.`);
}

async function usage(bot: string | undefined, options: JsonOption): Promise<void> {
  const { api, params } = await openBot(bot);
  const storage = await dataOf(api.GET(`${BOT}/storage`, { params }));
  const [used, quota] = [storage.bytes, storage.quotaBytes].map((bytes) => Math.ceil(bytes / 2 ** 20));
  const problem = storage.problem ? `\nIts latest changes are not saved. ${storage.problem}` : '';
  printResult(
    options,
    storage,
    `${used} of ${quota} MB. Last saved: ${formatTime(storage.savedAt)}.${problem}`,
  );
}
