import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { Email, ResetLink } from '#contracts/accounts';
import { invalid } from '#errors';
import { defaultDataDir, readSecrets } from '#local-services';
import { packagePath } from '#toolchain';
import { formatTime, type JsonOption, note, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';

interface ResetOptions extends JsonOption {
  local?: boolean;
  dropSecondFactor?: boolean;
  data?: string;
  port: string;
}

export function registerResetLink(admin: Command): void {
  admin
    .command('reset-link <email>')
    .description('Make a link with which someone chooses a new password')
    .option('--local', "on Roost's own machine: sign it with the master key, with no login")
    .option('--drop-second-factor', 'with --local: the link asks for no code, and removes the second factor')
    .option('--data <dir>', 'with --local: the folder that `roost up` uses')
    .option(
      '--port <number>',
      'with --local: the port that Roost listens on',
      process.env.ROOST_PORT ?? '4600',
    )
    .option('--json', 'print JSON')
    .action(resetLink);
}

async function resetLink(typed: string, options: ResetOptions): Promise<void> {
  const { data: email } = Email.safeParse(typed);
  if (!email) throw invalid('invalid_email', `"${typed}" is not an email address.`, 'Check it.');
  const isLocal = options.local || options.data;
  if (options.dropSecondFactor && !isLocal)
    throw invalid(
      'invalid_flags',
      '--drop-second-factor needs --local.',
      'Or use `roost admin reset-second-factor`.',
    );
  const link = isLocal
    ? await signLocally(email, options)
    : await dataOf((await loadAccount()).api.POST('/api/admin/reset-links', { body: { email } }));
  printResult(options, link, link.url);
  if (!options.json)
    note(`If ${email} has an account, this link works once, until ${formatTime(link.expiresAt)}.`);
}

/** The server's code does the signing, in a process of its own, to keep it out of the CLI's bundle. */
async function signLocally(email: string, options: ResetOptions): Promise<ResetLink> {
  const publicUrl = process.env.ROOST_PUBLIC_URL || `http://127.0.0.1:${options.port}`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [
      packagePath('dist/apps/api/reset-link.js'),
      publicUrl,
      email,
      options.dropSecondFactor ? 'both' : 'password',
    ],
    {
      env: await findMasterKey(options.data),
    },
  );
  return ResetLink.parse(JSON.parse(stdout));
}

async function findMasterKey(dataDir: string | undefined): Promise<NodeJS.ProcessEnv> {
  const { ROOST_MASTER_KEY, ROOST_KEY_FILE } = process.env;
  if ((ROOST_MASTER_KEY || ROOST_KEY_FILE) && !dataDir) return { ROOST_MASTER_KEY, ROOST_KEY_FILE };
  return { ROOST_MASTER_KEY: (await readSecrets(dataDir ?? defaultDataDir())).masterKey };
}
