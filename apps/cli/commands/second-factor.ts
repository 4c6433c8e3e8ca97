import type { Command } from 'commander';
import { renderANSI } from 'uqr';
import { dataOf } from '#api-client';
import type { BothFactors, RecoveryCodes } from '#contracts/second-factor';
import { askForCode, CODE_FLAG, type CodeOption } from '../codes.ts';
import { type JsonOption, note, printResult } from '../output.ts';
import { type PasswordOption, readPassword } from '../password.ts';
import { loadAccount } from '../session.ts';
import { subcommand } from './admin/subcommand.ts';

type Options = JsonOption & PasswordOption & CodeOption;

const ROUTE = '/api/me/second-factor';

export function register(program: Command): void {
  const parent = program.command('second-factor').description('Guard your account with an authenticator app');
  const withPassword = (usage: string, description: string): Command =>
    subcommand(parent, usage, description).option(
      '--password-stdin',
      'read the password from standard input',
    );
  const withBoth = (usage: string, description: string): Command =>
    withPassword(usage, description).option(CODE_FLAG, 'a code from the app, or a recovery code');

  subcommand(parent, 'show', 'Say whether it is on').action(show);
  withPassword('setup', 'Get a secret for the app').action(setUp);
  subcommand(parent, 'confirm <code>', "Switch it on with the app's first code").action(confirm);
  withBoth('recovery-codes', 'Replace your recovery codes').action(renewRecoveryCodes);
  withBoth('remove', 'Switch it off').action(remove);
}

async function show(options: JsonOption): Promise<void> {
  const status = await dataOf((await loadAccount()).api.GET(ROUTE));
  const words = {
    on: `It is on. Recovery codes left: ${status.recoveryCodesLeft}.`,
    off: 'It is off. Switch it on with `roost second-factor setup`.',
    no_password: "You sign in through your company, so your company's sign-in asks for it.",
  };
  printResult(options, status, words[status.state]);
}

async function setUp(options: Options): Promise<void> {
  const { api } = await loadAccount();
  const started = await dataOf(api.POST(ROUTE, { body: { password: await readPassword(options) } }));
  // In fixed colours, because apps cannot all read a code that a dark terminal has inverted.
  if (!options.json && process.stdout.isTTY) console.log(renderANSI(started.uri, { border: 2 }));
  printResult(options, started, `Give this secret to your authenticator app: ${started.secret}`);
  if (options.json) return;
  if (process.stdin.isTTY) await confirm(await askForCode(), options);
  else note('Then run `roost second-factor confirm CODE`.');
}

async function confirm(code: string, options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  printCodes(options, await dataOf(api.POST(`${ROUTE}/confirm`, { body: { code } })));
}

async function renewRecoveryCodes(options: Options): Promise<void> {
  const { api } = await loadAccount();
  printCodes(options, await dataOf(api.POST(`${ROUTE}/recovery-codes`, { body: await readBoth(options) })));
}

async function remove(options: Options): Promise<void> {
  const { api } = await loadAccount();
  await api.POST(`${ROUTE}/remove`, { body: await readBoth(options) });
  printResult(options, { state: 'off' }, 'Your password is now enough to sign in.');
}

async function readBoth(options: Options): Promise<BothFactors> {
  return { password: await readPassword(options), code: options.code ?? (await askForCode()) };
}

function printCodes(options: JsonOption, issued: RecoveryCodes): void {
  if (!options.json)
    note(
      'The second factor is on. Keep these recovery codes: each stands in for the app once, and they are not shown again.',
    );
  printResult(options, issued, issued.recoveryCodes.join('\n'));
}
