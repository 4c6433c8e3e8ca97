import { createReadStream, createWriteStream, existsSync, rmSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import type { Readable, Writable } from 'node:stream';
import type { Command } from 'commander';
import { conflict, invalid, messageOf } from '#errors';
import { formatTime, type JsonOption, note, printResult } from '../../output.ts';
import { type DataOption, withInstallation } from './installation.ts';

type Options = DataOption & JsonOption;

export function registerBackups(admin: Command): void {
  const command = (usage: string, description: string): Command =>
    admin
      .command(usage)
      .description(description)
      .option(
        '--data <dir>',
        'the folder that `roost up` uses. Without it, ROOST_DATABASE_URL or else the usual folder',
      )
      .option('--json', 'print JSON');
  command(
    'backup <file>',
    'Save the whole installation, encrypted, in one file (- for standard output)',
  ).action(backUp);
  command('restore <file>', 'Fill an empty installation from a backup (- for standard input)').action(
    restore,
  );
  command('rotate-key', 'Seal every secret under a new master key').action(rotateKey);
}

async function backUp(file: string, options: Options): Promise<void> {
  if (file === '-' && process.stdout.isTTY)
    throw invalid(
      'output_is_terminal',
      'A backup cannot be written to a terminal.',
      'Redirect it to a file. With Docker, pass -T.',
    );
  if (file !== '-' && existsSync(file))
    throw conflict('file_exists', `${file} exists already.`, 'Choose another name.');
  const passphrase = await askPassphrase({ twice: true });
  const write = (output: Writable) =>
    withInstallation(options, (backups, variables) => backups.backUp(variables, output, { passphrase }));
  const summary = await (file === '-' ? write(process.stdout) : writeWhole(file, write));

  const text = `Saved ${summary.rows} rows and ${summary.objects} objects. Only the passphrase opens this backup, so keep it somewhere else.`;
  if (file === '-') note(text);
  else printResult(options, summary, text);
  if (summary.missingHomes.length === 0) return;
  note(
    `The object store has lost the files of these bots, so the backup lacks them too: ${summary.missingHomes.join(', ')}`,
  );
  process.exitCode = 1;
}

/** The file gets its name only once it is whole and on disk. */
async function writeWhole<T>(file: string, write: (output: Writable) => Promise<T>): Promise<T> {
  const draft = `${file}.${process.pid}.partial`;
  const unwritable = (error: unknown): never => {
    throw invalid(
      'file_unwritable',
      `${file} cannot be written (${messageOf(error)}).`,
      'Check the path and the free space.',
    );
  };
  await (await open(draft, 'wx', 0o600).catch(unwritable)).close();
  process.once('exit', () => rmSync(draft, { force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
  const result = await write(createWriteStream(draft, { flush: true })).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOSPC') unwritable(error);
      throw error;
    },
  );
  await rename(draft, file);
  return result;
}

async function restore(file: string, options: Options): Promise<void> {
  if (file !== '-' && !existsSync(file))
    throw invalid('file_unreadable', `${file} does not exist.`, 'Check the path.');
  const passphrase = await askPassphrase({ twice: false });
  const input: Readable = file === '-' ? process.stdin : createReadStream(file).on('error', () => {});
  const summary = await withInstallation({ ...options, create: true }, (backups, variables) =>
    backups.restore(variables, input, passphrase),
  ).finally(() => input.destroy());
  printResult(
    options,
    summary,
    `Restored ${summary.rows} rows and ${summary.objects} objects, as of ${formatTime(summary.createdAt)}. Stop the old installation before you start this one.`,
  );
}

async function rotateKey(options: Options): Promise<void> {
  const summary = await withInstallation(options, (backups, variables) => backups.rotateKey(variables));
  const next = summary.keyFile
    ? `The new key is in ${summary.keyFile}, and running processes use it already.`
    : 'None needs ROOST_OLD_MASTER_KEYS any more. No key was made: to change keys, set a new ROOST_MASTER_KEY first, as docs/backups.md says.';
  printResult(
    options,
    summary,
    `Resealed ${summary.resealed} secrets. All are under the key ${summary.keyId}. ${next}`,
  );
}

async function askPassphrase({ twice }: { twice: boolean }): Promise<string> {
  if (process.env.ROOST_BACKUP_PASSPHRASE) return process.env.ROOST_BACKUP_PASSPHRASE;
  const missing = invalid(
    'passphrase_missing',
    'A backup is encrypted with a passphrase, and none was given.',
    'Set ROOST_BACKUP_PASSPHRASE, or run this at a terminal.',
  );
  if (!process.stdin.isTTY) throw missing;
  const { password } = await import('@clack/prompts');
  const ask = async (message: string): Promise<string> => {
    const typed = await password({ message, output: process.stderr });
    if (typeof typed !== 'string') throw missing;
    return typed;
  };
  const passphrase = await ask("The backup's passphrase");
  if (twice && (await ask('The same again')) !== passphrase)
    throw invalid('passphrase_differs', 'The two passphrases differ.', 'Try again.');
  return passphrase;
}
