import type { Command } from 'commander';
import { createSessionApi, dataOf } from '#api-client';
import { invalid } from '#errors';
import { CODE_FLAG, type CodeOption, withCode } from '../codes.ts';
import { askSecret, readSecret, readStandardInput } from '../input.ts';
import { type JsonOption, printResult } from '../output.ts';
import { loadAccount, parseAddress } from '../session.ts';

export function register(program: Command): void {
  const account = program.command('account').description('Change your name or password');
  const command = (usage: string, description: string): Command =>
    account.command(usage).description(description).option('--json', 'print JSON');
  command('rename <name>', 'Change your name').action(rename);
  command(
    'password',
    'Change your password. A script pipes in two lines: the current one, then the new one',
  ).action(changePassword);
  command('forgot-password <url> <email>', 'Ask for a reset link by mail').action(forgotPassword);
  command('reset-password <link>', 'Choose a password with a reset link. A script pipes it in')
    .option(CODE_FLAG, "your second factor's code")
    .action(resetPassword);
}

async function rename(name: string, options: JsonOption): Promise<void> {
  const { user } = await dataOf((await loadAccount()).api.PATCH('/api/me', { body: { name } }));
  printResult(options, user, `You are now ${user.name}.`);
}

async function changePassword(options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  const [currentPassword, newPassword, ...more] = process.stdin.isTTY
    ? [await askSecret('Current password'), await readNewPassword()]
    : (await readStandardInput()).split('\n');
  if (!currentPassword || !newPassword || more.some(Boolean))
    throw invalid(
      'password_needed',
      'Two passwords are needed.',
      'Give the current one, then the new one, a line each.',
    );
  await api.PUT('/api/me/password', { body: { currentPassword, newPassword } });
  printResult(options, { ok: true }, 'Changed. Your browsers are signed out, and your tokens still work.');
}

async function forgotPassword(url: string, email: string, options: JsonOption): Promise<void> {
  await createSessionApi(parseAddress(url).origin).POST('/api/auth/forgot-password', { body: { email } });
  printResult(options, { ok: true }, `If ${email} has an account, a link is on its way.`);
}

async function resetPassword(link: string, options: JsonOption & CodeOption): Promise<void> {
  const { origin, pathname, hash } = parseAddress(link);
  if (pathname !== '/reset-password' || !hash)
    throw invalid('invalid_link', 'That is not a whole reset link.', 'Copy all of it, and put it in quotes.');
  const browser = createSessionApi(origin);
  const body = { token: hash.slice(1), password: await readNewPassword() };
  const { user } = await withCode(options, (code) =>
    dataOf(browser.POST('/api/auth/reset-password', { body: { ...body, code } })),
  );
  await browser.POST('/api/auth/sign-out');
  printResult(
    options,
    user,
    `Done. Your tokens, MCP clients, SSH keys, paired chats, invitations and webhook are revoked. Run \`roost login ${origin} --email ${user.email}\`.`,
  );
}

/** A slip that nobody can see would lock its maker out, so a person types it twice. */
async function readNewPassword(): Promise<string> {
  const password = await readSecret('New password');
  if (((await askSecret('The same again')) ?? password) === password) return password;
  throw invalid('passwords_differ', 'The two passwords differ, so nothing was changed.', 'Try again.');
}
