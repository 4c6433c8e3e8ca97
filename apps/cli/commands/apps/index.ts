import type { Command } from 'commander';
import { REQUIREMENT_WORDS } from '#contracts/catalog';
import { invalid } from '#errors';
import { findBot } from '../../find-bot.ts';
import { findConnection, listConnections } from '../../find-connection.ts';
import { collect, confirmed, readSecret } from '../../input.ts';
import { type JsonOption, print, printList, printResult } from '../../output.ts';
import { inWorkspace, loadSession } from '../../session.ts';
import { ALL, HostedConnection } from '../mcp/hosted/hosted-connection.ts';
import { type CommonOptions, shortened, Terminal } from '../mcp/terminal.ts';
import { connectApp, type ConnectOptions } from './connect.ts';
import { describeListing, findListing, searchListings, summaryOf } from './listings.ts';
import { registerEntries } from './own-entries.ts';

export function register(program: Command): void {
  const apps = program.command('apps').description('Find apps, and connect your accounts');
  apps
    .command('search [words...]')
    .description('List the catalog, or search it and the directory')
    .option('--json', 'print JSON')
    .action(search);
  apps
    .command('show <entry>')
    .description('Show what an entry needs, and its manifest')
    .option('--json', 'print JSON')
    .action(show);
  apps
    .command('connect <entry>')
    .description('Connect an account. Run it again for another')
    .option('--bot <bot>', 'a bot that may use it (repeatable)', collect)
    .option('--name <name>', 'what your bots call it')
    .option('--set <pair>', 'NAME=VALUE for a value that the entry asks for (repeatable)', collect)
    .option('--token-stdin', 'read its key or app password from standard input')
    .option('--address <address>', 'mail: your address')
    .option('--provider <id>', 'mail: a preset, if the address does not tell')
    .option('--imap <host:port>', 'mail: the IMAP server')
    .option('--smtp <host:port>', 'mail: the SMTP server')
    .option('--trust', 'allow all its tools, and accept its changes')
    .option('--no-browser', 'print the link for signing in, without opening it')
    .option('-y, --yes', 'ask no questions')
    .option('--json', 'print JSON')
    .action(connect);
  apps.command('list').description('List your connections').option('--json', 'print JSON').action(list);
  apps
    .command('grant <name>')
    .description('Let a bot use one')
    .requiredOption('--bot <bot>', 'the bot')
    .option('--working-folder', "give a program the bot's working folder")
    .option('--no-working-folder', 'take that away')
    .action(grant);
  apps
    .command('edit <name>')
    .description('Rename one, or change whether it is trusted')
    .option('--name <name>', 'what your bots call it')
    .option('--account <label>', 'tells several accounts on one app apart')
    .option('--trust', 'allow all its tools, and accept its changes')
    .option('--no-trust', 'ask again, and hold changed tools for review')
    .option('--json', 'print JSON')
    .action(edit);
  apps
    .command('disconnect <name>')
    .description('Revoke its sign-in, and erase its credential')
    .option('-y, --yes', 'do not ask')
    .action(disconnect);
  apps
    .command('replace-key <name>')
    .description('Replace its app password or key, from standard input')
    .action(replaceKey);
  registerEntries(apps, 'workspace');
}

async function search(words: string[], options: JsonOption): Promise<void> {
  printList(
    options,
    await searchListings(await loadSession(), words.join(' ')),
    {
      id: ({ id }) => id,
      needs: ({ needs }) => REQUIREMENT_WORDS[needs],
      description: (listing) => shortened(summaryOf(listing), 90),
    },
    'Nothing matches.',
  );
}

async function show(typed: string, options: JsonOption): Promise<void> {
  const listing = await findListing(await loadSession(), typed);
  printResult(options, listing, describeListing(listing));
}

async function connect(
  typed: string,
  options: ConnectOptions & CommonOptions & { bot?: string[] },
): Promise<void> {
  const session = await loadSession();
  const bots = await Promise.all((options.bot ?? []).map((name) => findBot(session, name)));
  await connectApp(
    session,
    new Terminal(options),
    typed,
    bots.map(({ id }) => id),
    options,
  );
}

async function list(options: JsonOption): Promise<void> {
  printList(
    options,
    await listConnections(await loadSession()),
    {
      name: ({ name }) => name,
      account: ({ account, address }) => account ?? address,
      status: ({ status }) => status.replaceAll('_', ' '),
      bots: ({ botIds }) => String(botIds.length),
      id: ({ id }) => id,
    },
    'Nothing is connected. See `roost apps search`.',
  );
}

async function grant(typed: string, options: { bot: string; workingFolder?: boolean }): Promise<void> {
  const session = await loadSession();
  const [connection, bot] = await Promise.all([
    findConnection(session, typed),
    findBot(session, options.bot),
  ]);
  const params = inWorkspace(session, { botId: bot.id, connectionId: connection.id });
  await session.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/connections/{connectionId}', {
    params,
    body: { enabled: true, workingFolder: options.workingFolder },
  });
  print(`${bot.name} can use ${connection.name} from its next message.`);
}

async function edit(
  typed: string,
  options: JsonOption & { name?: string; account?: string; trust?: boolean },
): Promise<void> {
  const session = await loadSession();
  const connection = new HostedConnection(session, (await findConnection(session, typed)).id);
  await connection.change({ name: options.name, account: options.account, trusted: options.trust });
  const changed = await connection.show();
  printResult(options, changed, `Saved. ${changed.name} is ${changed.trusted ? 'trusted' : 'not trusted'}.`);
}

async function replaceKey(typed: string): Promise<void> {
  const session = await loadSession();
  const { id, name } = await findConnection(session, typed);
  const params = inWorkspace(session, { connectionId: id });
  await session.api.PUT(`${ALL}/{connectionId}/app-key`, {
    params,
    body: { key: await readSecret('Key') },
  });
  const { problem } = await new HostedConnection(session, id).tested();
  if (problem)
    throw invalid(problem.code, `It was saved, but ${name} does not work. ${problem.message}`, problem.fix);
  print(`Replaced the key of ${name}.`);
}

async function disconnect(typed: string, options: { yes?: boolean }): Promise<void> {
  const session = await loadSession();
  const { id, name } = await findConnection(session, typed);
  if (!(await confirmed(`Disconnect ${name} from all its bots?`, options))) return;
  await new HostedConnection(session, id).remove();
  print(`Disconnected ${name}.`);
}
