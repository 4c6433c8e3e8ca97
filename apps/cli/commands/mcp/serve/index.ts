import { type Command, Option } from 'commander';
import { collect, wholeNumber } from '../../../input.ts';
import type { BotOptions, CreateOptions } from './clients.ts';
import type { ServeOptions } from './serve.ts';

function withGrantOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        '--tools <set>',
        "`agent` is the bot's own tools, which expose all its files and history; `all` adds tasks",
      )
        .choices(['messaging', 'agent', 'all'])
        .default('messaging'),
    )
    .option('--conversation <id>', 'read only this conversation, in place of your own (repeatable)', collect)
    .addOption(
      new Option('--all-conversations', "read everyone's conversations with the bot").conflicts(
        'conversation',
      ),
    )
    .option('--channel <target>', 'send to this chat, such as telegram or slack:C123 (repeatable)', collect)
    .addOption(new Option('--all-channels', 'send to every paired chat').conflicts('channel'))
    .option('--approvals', "answer the bot's approvals in your name")
    .option('--tasks', 'give the bot tasks');
}

const BOT = ['--bot <bot>', 'the bot, if you have several'] as const;

export function registerServe(mcp: Command): void {
  withGrantOptions(mcp.command('serve'))
    .description('Be the MCP server of a hosted bot, over stdio')
    .option(...BOT)
    .option('--name <name>', "this client's name, as the owner sees it", 'roost mcp serve')
    .option('-v, --verbose', 'log each message on standard error')
    .addOption(new Option('--accept-hooks').hideHelp())
    .action(async (options: ServeOptions) => (await import('./serve.ts')).serve(options));

  const clients = mcp.command('clients').description('Manage the MCP clients that use a bot');
  clients
    .command('list', { isDefault: true })
    .description('List them')
    .option(...BOT)
    .option('--json', 'print JSON')
    .action(async (options: BotOptions) => (await import('./clients.ts')).list(options));
  withGrantOptions(clients.command('create <name>'))
    .description('Make a token for one, and print it once')
    .option(...BOT)
    .option('--days <number>', 'how long it lasts (default: until revoked)', wholeNumber)
    .option('--json', 'print JSON')
    .action(async (name: string, options: CreateOptions) =>
      (await import('./clients.ts')).create(name, options),
    );
  clients
    .command('revoke <name>')
    .description('Revoke one, by name or id')
    .option(...BOT)
    .action(async (name: string, options: BotOptions) =>
      (await import('./clients.ts')).revoke(name, options),
    );
}
