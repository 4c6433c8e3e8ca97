import { hostname } from 'node:os';
import type { Command } from 'commander';
import { type Api, createApi, createSessionApi, dataOf } from '#api-client';
import type { SignIn } from '#contracts/accounts';
import { invalid, messageOf } from '#errors';
import { CODE_FLAG, type CodeOption, withCode } from '../codes.ts';
import { type JsonOption, note, print, printResult } from '../output.ts';
import { type PasswordOption, readPassword } from '../password.ts';
import {
  forgetLogin,
  isUnencrypted,
  loadAccount,
  type Login,
  parseAddress,
  readLogin,
  saveLogin,
} from '../session.ts';

interface LoginOptions extends JsonOption, PasswordOption, CodeOption {
  email: string;
  signup?: boolean;
  name?: string;
}

export function register(program: Command): void {
  program
    .command('login')
    .description('Log in to a Roost server')
    .argument('<url>', 'its address, or an invitation or set-up link')
    .requiredOption('--email <address>', 'your email address')
    .option('--signup', 'also create the account and its workspace')
    .option('--name <name>', 'your name, for a new account')
    .option('--password-stdin', 'read the password from standard input')
    .option(CODE_FLAG, "your second factor's code, or with --signup the one that was mailed to you")
    .option('--json', 'print JSON')
    .action(login);
  program.command('logout').description("Revoke and forget this machine's login").action(logout);
  program
    .command('whoami')
    .description('Show who you are logged in as')
    .option('--json', 'print JSON')
    .action(whoami);
}

async function login(address: string, options: LoginOptions): Promise<void> {
  const link = parseAddress(address);
  const url = link.origin;
  if (isUnencrypted(link))
    note(`Warning: ${url} is not HTTPS, so the password crosses the network unencrypted.`);
  const browser = createSessionApi(url);
  // Finds a wrong address before the password is typed, or sent there.
  const { data } = await browser.GET('/api/installation', { parseAs: 'text' });
  if (!data?.includes('"needsSetup"'))
    throw invalid('not_roost', `${url} is not a Roost server.`, 'Check the address.');

  const joined = await enter(
    browser,
    link,
    {
      email: options.email,
      password: await readPassword(options, options.signup ? 'Choose a password' : 'Password'),
    },
    options,
  );
  const { user, workspaces } = await dataOf(browser.GET('/api/me'));
  const name = `CLI on ${hostname()}`.slice(0, 80);
  const { token } = await dataOf(browser.POST('/api/me/tokens', { body: { name } }));
  await browser.POST('/api/auth/sign-out');

  const previous = await readLogin().catch(() => undefined);
  const workspace = workspaces.find(({ id }) => id === (joined ?? previous?.workspaceId)) ?? workspaces[0];
  await saveLogin({ url, token, workspaceId: workspace?.id });
  if (previous?.url === url) await revoke(previous);
  const where = workspace ? `, in the workspace "${workspace.name}"` : '';
  printResult(
    options,
    { ...user, url, workspaceId: workspace?.id ?? null },
    `Logged in to ${url} as ${user.email}${where}.`,
  );
}

/** Returns the workspace that an invitation let an existing account into. */
async function enter(
  browser: Api,
  link: URL,
  account: SignIn,
  options: LoginOptions,
): Promise<string | undefined> {
  const token = link.hash.slice(1);
  const invitation = link.pathname === '/invite' ? token : undefined;
  const { name } = options;
  if (link.pathname === '/setup')
    await browser.POST('/api/auth/setup', { body: { ...account, name, token } });
  else if (options.signup)
    await withCode(options, (code) =>
      browser.POST('/api/auth/sign-up', { body: { ...account, name, invitation, code } }),
    );
  else {
    await withCode(options, (code) => browser.POST('/api/auth/sign-in', { body: { ...account, code } }));
    if (invitation) return (await dataOf(browser.POST('/api/invitations/accept', { body: { token } }))).id;
  }
  return undefined;
}

async function logout(): Promise<void> {
  const stored = await readLogin();
  if (!stored) return print('You were not logged in.');
  await revoke(stored);
  await forgetLogin();
  print(`Logged out of ${stored.url}.`);
}

async function revoke({ url, token }: Login): Promise<void> {
  await createApi({ baseUrl: url, token })
    .POST('/api/auth/sign-out')
    .catch((error: unknown) =>
      note(`${messageOf(error)}\nThe old token still works: revoke it in your account's settings.`),
    );
}

async function whoami(options: JsonOption): Promise<void> {
  const { api, url } = await loadAccount();
  const { user, workspaces } = await dataOf(api.GET('/api/me'));
  const operator = user.isOperator ? ', an operator' : '';
  printResult(options, { ...user, url, workspaces }, `${user.name} <${user.email}>${operator}, at ${url}`);
}
