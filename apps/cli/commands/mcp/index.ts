import { Command, Option, type ParseOptionsResult } from 'commander';
import { invalid, RoostError } from '#errors';
import { note } from '../../output.ts';
import type { HostedOptions } from './hosted/hosted-bot.ts';
import { registerServe } from './serve/index.ts';
import type { McpTarget } from './target.ts';
import { type CommonOptions, Terminal } from './terminal.ts';

export interface Context<Options = unknown> {
  target: McpTarget;
  terminal: Terminal;
  options: Options & CommonOptions;
  /** The command's arguments, in order. */
  operands: string[];
}

async function openTarget(terminal: Terminal, options: CommonOptions & HostedOptions): Promise<McpTarget> {
  if (options.bot !== undefined) {
    const { HostedTarget } = await import('./hosted/hosted-target.ts');
    return HostedTarget.open(options.bot, terminal, options);
  }
  if (options.trust || options.forward || options.workingFolder) {
    throw invalid(
      'invalid_flags',
      '--trust, --forward and --working-folder are for a hosted bot.',
      'Name it with --bot.',
    );
  }
  const { LocalTarget } = await import('./local/local-target.ts');
  return new LocalTarget(process.env, terminal);
}

/** Each command's code is loaded only when it runs. */
function run<Options>(load: () => Promise<(context: Context<Options>) => Promise<void>>) {
  return async function (this: Command): Promise<void> {
    const options = this.opts() as Options & CommonOptions;
    const terminal = new Terminal(options);
    let opened: McpTarget | undefined;
    // Exiting, unlike dying of the signal, also ends the servers that were started. A second signal does not wait.
    const leave = (code: number) => (): void =>
      void Promise.resolve(opened?.close?.()).finally(() => process.exit(code));
    process.once('SIGINT', leave(130)).once('SIGTERM', leave(143));
    process.stdout.on('error', () => process.exit());
    try {
      const [command, target] = await Promise.all([load(), openTarget(terminal, options)]);
      opened = target;
      await command({ target, terminal, options, operands: this.args }).finally(() => target.close?.());
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      const { code, message, fix } = error;
      terminal.report({ ok: false, error: { code, message, fix } });
      note(`${message}\n${fix}`);
      process.exitCode = code === 'no_such_server' ? 3 : 1;
    }
  };
}

/** As in Hermes, `--args` takes the rest of the line, flags and all. */
class AddCommand extends Command {
  override parseOptions(argv: string[]): ParseOptionsResult {
    const at = argv.findIndex((word) => /^--args(=|$)/.test(word));
    if (at === -1) return super.parseOptions(argv);
    const joined = /=(.*)/s.exec(argv[at] ?? '')?.slice(1) ?? [];
    this.setOptionValue('args', [...joined, ...argv.slice(at + 1)]);
    return super.parseOptions(argv.slice(0, at));
  }
}

const YES = ['-y, --yes', 'ask no questions'] as const;
const TOKEN_STDIN = ['--token-stdin', 'read the token from standard input'] as const;

function withSignInOptions(command: Command): Command {
  return command
    .addOption(new Option('--flow <flow>', 'how to sign in').choices(['browser', 'device']))
    .option('--no-browser', 'print the sign-in link without opening it');
}

function withFilterOptions(command: Command): Command {
  return command
    .option('--include <tools...>', 'expose only these tools (names or globs)')
    .addOption(new Option('--exclude <tools...>', 'expose all but these tools').conflicts('include'));
}

function addCommand(): Command {
  const command = new AddCommand('add')
    .description('Connect to a server, choose its tools and save it')
    .argument('<name>')
    .option('--url <url>', 'the address of an HTTP server')
    .option('--command <program>', 'the program of a stdio server')
    .option('--args [args...]', "the program's arguments; takes the rest of the line")
    .option('--env [pairs...]', "KEY=VALUE for the program's environment")
    .addOption(new Option('--preset <name>', 'a known server').choices(['codex']))
    .addOption(new Option('--auth <kind>', 'sign in by OAuth, or send a token').choices(['oauth', 'header']))
    .option(...TOKEN_STDIN)
    .option('--header <headers...>', '"Name: value"; write secrets as ${NAME}')
    .addOption(new Option('--transport <kind>', 'default: whichever works').choices(['http', 'sse']))
    .option('--connect-timeout <seconds>', 'for connecting and listing the tools (60)')
    .option('--timeout <seconds>', 'for one tool call (300)')
    .option('--ca <file>', 'a CA bundle to trust')
    .option('--client-cert <file>', 'a client certificate, with or without its key')
    .option('--client-key <file>', "the certificate's key")
    .option('--client-id <id>', 'your own OAuth client')
    .option('--client-secret <secret>', "that client's secret; write it as ${NAME}")
    .option('--scope <scopes>', 'the OAuth scopes to ask for')
    .option('--trust', 'with --bot: allow all its tools, and accept its changes')
    .option('--forward <hosts...>', 'with --bot: host:port of a database that a stdio server may reach')
    .option('--working-folder', "with --bot: give a stdio server the bot's folder, /home/bot/work")
    .option('--keep-disabled', 'save it switched off if it does not connect')
    .option('-y, --yes', 'ask no questions: keep all tools, and replace an entry of this name');
  return withSignInOptions(withFilterOptions(command)).action(
    run(async () => (await import('./add.ts')).add),
  );
}

async function audit(context: Context): Promise<void> {
  const commands =
    context.options.bot === undefined ? import('./local/audit.ts') : import('./hosted/commands.ts');
  return (await commands).audit(context);
}

export function register(program: Command): void {
  const pick = run(async () => (await import('./catalog.ts')).pick);
  const login = run(async () => (await import('./login.ts')).login);
  const mcp = program
    .enablePositionalOptions()
    .command('mcp')
    .description('Manage MCP servers')
    .enablePositionalOptions();
  mcp.addOption(new Option('--accept-hooks', "Hermes's flag; Roost runs no hooks").hideHelp());
  mcp
    .command('picker', { isDefault: true })
    .description('Pick from the catalog (what `roost mcp` alone does)')
    .argument('[words...]')
    .usage(' ')
    .action(pick);
  mcp.addCommand(addCommand());
  mcp
    .command('list')
    .alias('ls')
    .description('List the servers')
    .action(run(async () => (await import('./list.ts')).list));
  mcp
    .command('test <name>')
    .description('Connect step by step; exit 0 connected, 1 failed, 3 no such name')
    .action(run(async () => (await import('./test.ts')).test));
  withFilterOptions(mcp.command('configure <name>').alias('config'))
    .description("Choose a server's tools, or switch it on or off")
    .addOption(new Option('--all', 'remove the filter').conflicts(['include', 'exclude']))
    .option('--enable', 'switch it on')
    .addOption(new Option('--disable', 'switch it off, and keep it').conflicts('enable'))
    .action(run(async () => (await import('./configure.ts')).configure));
  mcp
    .command('remove <name>')
    .alias('rm')
    .description('Remove a server and its tokens')
    .option(...YES)
    .action(run(async () => (await import('./remove.ts')).remove));
  for (const command of [
    mcp.command('login <name>').description('Sign in to an OAuth server'),
    mcp
      .command('reauth [name]')
      .description('Sign in again, to one server or all')
      .option('--all', 'every OAuth server that is switched on'),
  ]) {
    withSignInOptions(command)
      .option('--new-client', 'register afresh, if the vendor no longer knows the client')
      .action(login);
  }
  mcp
    .command('catalog [search]')
    .description('List the reviewed servers')
    .action(run(async () => (await import('./catalog.ts')).catalog));
  withSignInOptions(mcp.command('install <entry>'))
    .description('Install a catalog entry, or a manifest.yaml')
    .option('--set <pairs...>', 'NAME=VALUE for a value that the entry asks for')
    .option(...TOKEN_STDIN)
    .option('-y, --yes', 'ask no questions: run its set-up, and replace an entry of this name')
    .action(run(async () => (await import('./install.ts')).install));
  mcp
    .command('import [file]')
    .description('Add the servers of an mcp_servers or mcpServers block, from a file or standard input')
    .option('-y, --yes', 'replace entries of the same names')
    .action(run(async () => (await import('./import.ts')).importServers));
  mcp
    .command('call <name> <tool> [json]')
    .description('Call a tool; "-" reads the JSON from standard input')
    .action(run(async () => (await import('./call.ts')).call));
  mcp
    .command('audit')
    .description('Look for exposed secrets and unsafe settings; exit 1 if there are any')
    .action(run(() => Promise.resolve(audit)));
  mcp
    .command('reload')
    .description("Test a hosted bot's connections, and list their tools anew")
    .action(run(async () => (await import('./hosted/commands.ts')).reload));
  mcp
    .command('watch')
    .description('Keep the local servers connected, and show what each edit of their files does')
    .action(run(async () => (await import('./local/watch.ts')).watch));
  for (const command of mcp.commands) {
    command
      .option('--bot <bot>', 'work on this hosted bot, in place of the local Hermes folder')
      .option('--json', 'print JSON, and ask no questions');
  }
  registerServe(mcp);
}
