import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { dataOf, fileBody } from '#api-client';
import { CHECKLIST_LABELS, type ChecklistItem, type ImportReport } from '#contracts/transfer';
import { RoostError } from '#errors';
import { BOT, findBot, openBot } from '../find-bot.ts';
import { openForUpload, saveDownload } from '../local-files.ts';
import { type JsonOption, oneLine, printResult } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

export function register(program: Command): void {
  program
    .command('import <file>')
    .description('Make a bot from a Hermes folder, a `hermes backup` ZIP or a profile export')
    .requiredOption('--bot <name>', 'a new bot, or one that has had no conversation')
    .option('--json', 'print JSON')
    .action(importBot);
  program
    .command('export <bot>')
    .description('Save a bot as an archive for `hermes import`, without its secrets')
    .option('-o, --output <path>', 'where to save it, or - to print it')
    .option('--json', 'print JSON')
    .action(exportBot);
}

async function importBot(path: string, options: JsonOption & { bot: string }): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), 'roost-import-'));
  try {
    const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
    const packed = isFolder ? await (await import('../pack-folder.ts')).packFolder(path, scratch) : undefined;
    const { id, name, imported, checklist } = await send(
      await openForUpload(packed?.archive ?? path),
      options.bot,
    );
    const all = [...checklist, ...(packed?.leftOut ?? [])];
    const counts = Object.entries(imported).map(([things, count]) => `${things}: ${count}`);
    const lines = [
      `Imported into ${name} (${counts.join(', ') || 'nothing was found'}).`,
      '',
      ...all.map(describe),
    ];
    printResult(options, { id, name, imported, checklist: all }, lines.join('\n'));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function send(archive: Blob, name: string): Promise<ImportReport & { id: string; name: string }> {
  const session = await loadSession();
  const { api } = session;
  const existing = await findBot(session, name).catch((error: unknown) => {
    if (!(error instanceof RoostError) || error.code !== 'not_found') throw error;
  });
  const own = existing?.mine ? existing : undefined;
  const bot =
    own ??
    (await dataOf(
      api.POST('/api/workspaces/{workspaceId}/bots', { params: inWorkspace(session), body: { name } }),
    ));
  const params = inWorkspace(session, { botId: bot.id });
  try {
    return {
      ...(await dataOf(api.POST(`${BOT}/import`, { params, ...fileBody(archive) }))),
      id: bot.id,
      name: bot.name,
    };
  } catch (error) {
    if (!own) await api.DELETE(BOT, { params }).catch(() => {});
    throw error;
  }
}

function describe({ kind, subject, message }: ChecklistItem): string {
  return oneLine(`[ ] ${CHECKLIST_LABELS[kind]}: ${subject}. ${message}`);
}

async function exportBot(bot: string, options: JsonOption & { output?: string }): Promise<void> {
  const { api, params, name } = await openBot(bot);
  const path = options.output ?? `${name.replace(/[^\p{L}\p{N}]+/gu, '-')}.zip`;
  await saveDownload((await api.GET(`${BOT}/export`, { params, parseAs: 'stream' })).response, path);
  if (path !== '-')
    printResult(options, { name, path }, `Saved ${path}. Its README.md says how to run it with Hermes.`);
}
