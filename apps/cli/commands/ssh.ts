import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { type SshAccess, sshCommand } from '#contracts/ssh';
import { invalid } from '#errors';
import { BOT, botCommand, type BotOptions, openBot } from '../find-bot.ts';
import { readInputText } from '../input.ts';
import { pickOne } from '../lookup.ts';
import { formatTime, print, printList, printResult } from '../output.ts';

const SSH = `${BOT}/ssh` as const;

export function register(program: Command): void {
  const ssh = program.command('ssh').description("Manage SSH into a bot's sandbox");
  botCommand(ssh, 'show', 'Show how to connect').option('--json', 'print JSON').action(show);
  botCommand(
    ssh,
    'on',
    "Switch it on. A key's holder gets all of the bot's files, memory and connections",
  ).action((options: BotOptions) => switchTo(true, options));
  botCommand(ssh, 'off', 'Switch it off, and end every session').action((options: BotOptions) =>
    switchTo(false, options),
  );
  botCommand(ssh, 'keys', 'List the keys').option('--json', 'print JSON').action(listKeys);
  botCommand(ssh, 'add-key <file>', 'Add a public key')
    .option('--name <text>', "instead of the key's comment")
    .option('--json', 'print JSON')
    .action(addKey);
  botCommand(ssh, 'remove-key <key>', 'Remove a key, and end its sessions').action(removeKey);
}

async function read(options: BotOptions): Promise<SshAccess> {
  const { api, params } = await openBot(options.bot);
  return dataOf(api.GET(SSH, { params }));
}

function describe({ enabled, server, keys }: SshAccess): string {
  if (!server) return 'This installation does not offer SSH.';
  if (!enabled) return 'SSH is off. Switch it on with `roost ssh on`.';
  const hint = keys.length === 0 ? '\nAdd a key first, with `roost ssh add-key FILE`.' : '';
  return `${sshCommand(server)}\nThe host's fingerprint is ${server.fingerprint}${hint}`;
}

async function show(options: BotOptions): Promise<void> {
  const access = await read(options);
  printResult(options, access, describe(access));
}

async function switchTo(enabled: boolean, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.PATCH(SSH, { params, body: { enabled } });
  await show(options);
}

async function listKeys(options: BotOptions): Promise<void> {
  printList(
    options,
    (await read(options)).keys,
    {
      name: ({ name }) => name,
      fingerprint: ({ fingerprint }) => fingerprint,
      'last used': ({ lastUsedAt }) => formatTime(lastUsedAt),
    },
    'The bot has no keys.',
  );
}

async function addKey(file: string, options: BotOptions & { name?: string }): Promise<void> {
  const publicKey = await readInputText(file);
  if (publicKey.includes('PRIVATE KEY'))
    throw invalid('private_key', `${file} is a private key. It was not sent.`, `Give ${file}.pub.`);
  const { api, params } = await openBot(options.bot);
  const key = await dataOf(api.POST(`${SSH}/keys`, { params, body: { publicKey, name: options.name } }));
  printResult(
    options,
    key,
    `Added ${key.name} (${key.fingerprint}). Its holder gets all of the bot's files, memory and connections.`,
  );
}

async function removeKey(typed: string, options: BotOptions): Promise<void> {
  const { id, name } = pickOne((await read(options)).keys, typed, {
    noun: 'key',
    command: 'roost ssh keys --json',
    nameOf: (key) => key.name,
  });
  const { api, params } = await openBot(options.bot);
  await api.DELETE(`${SSH}/keys/{sshKeyId}`, { params: { path: { ...params.path, sshKeyId: id } } });
  print(`Removed ${name}.`);
}
