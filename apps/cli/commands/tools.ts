import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import { ProviderApi, Purpose, PURPOSES, ToolsetName } from '#contracts/toolsets';
import { BOT, botCommand, type BotOptions, openBot } from '../find-bot.ts';
import { amount, readSecret } from '../input.ts';
import { formatTime, type JsonOption, print, printList, printResult } from '../output.ts';
import { loadAccount } from '../session.ts';

const PROVIDER = '/api/admin/tools/providers/{purpose}';

interface ProviderOptions {
  url?: string;
  keyStdin?: boolean;
  model?: string;
  voice?: string;
  price: number;
}

export function register(program: Command): void {
  const tools = program.command('tools').description("Switch a bot's built-in tools, and set them up");
  botCommand(tools, 'list', 'List the toolsets, and what each still needs')
    .option('--json', 'print JSON')
    .action(list);
  for (const state of ['on', 'off']) {
    botCommand(tools, state, `Switch a toolset ${state}`)
      .addArgument(new Argument('<toolset>').choices(ToolsetName.options))
      .action((toolset: ToolsetName, options: BotOptions) => switchTo(toolset, state === 'on', options));
  }
  botCommand(tools, 'home-assistant <url>', 'Connect Home Assistant, with its token on standard input')
    .option('--json', 'print JSON')
    .action(connectHome);

  const variables = tools.command('variables').description('Values that the bot itself can read');
  botCommand(variables, 'list', 'List their names').option('--json', 'print JSON').action(listVariables);
  botCommand(variables, 'set <name>', 'Set one, from standard input').action(setVariable);
  botCommand(variables, 'remove <name>', 'Remove one').action(removeVariable);

  const providers = tools
    .command('providers')
    .description('As the operator: search, speech, images and transcription');
  const purpose = (): Argument => new Argument('<purpose>').choices(Purpose.options);
  providers.command('list').description('List them').option('--json', 'print JSON').action(listProviders);
  providers
    .command('set')
    .description('Add or change one')
    .addArgument(purpose())
    .addArgument(new Argument('<api>').choices(ProviderApi.options))
    .requiredOption('--price <dollars>', 'per search, 1,000 characters, image or voice note', amount)
    .option('--url <url>', 'the base URL, if it is not the usual one')
    .option('--key-stdin', 'read the key from standard input')
    .option('--model <name>', 'for speech, images or transcription')
    .option('--voice <name>', 'for speech')
    .action(setProvider);
  providers.command('remove').description('Remove one').addArgument(purpose()).action(removeProvider);
  tools
    .command('install-browser')
    .description("As the operator: install Chromium on the API's machine")
    .action(installBrowser);
}

async function list(options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  const { items } = await dataOf(api.GET(`${BOT}/toolsets`, { params }));
  printList(
    options,
    items,
    {
      toolset: ({ name }) => name,
      state: ({ enabled, needs }) => (enabled ? (needs ? 'not set up' : 'on') : 'off'),
      note: ({ about, needs }) => needs ?? about,
    },
    'There are none.',
  );
}

async function switchTo(toolset: ToolsetName, enabled: boolean, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.PATCH(`${BOT}/toolsets/{toolset}`, {
    params: { path: { ...params.path, toolset } },
    body: { enabled },
  });
  print(`Switched ${toolset} ${enabled ? 'on' : 'off'}.`);
}

async function connectHome(url: string, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  const body = { url, token: await readSecret('Token') };
  const added = await dataOf(api.POST(`${BOT}/home-assistant`, { params, body }));
  printResult(
    options,
    added,
    'Added Home Assistant as a connection. Check it with `roost mcp list --bot BOT`.',
  );
}

async function listVariables(options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  const { items } = await dataOf(api.GET(`${BOT}/variables`, { params }));
  printList(
    options,
    items,
    { name: ({ name }) => name, set: ({ updatedAt }) => formatTime(updatedAt) },
    'The bot has no variables.',
  );
}

async function setVariable(variable: string, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.PUT(`${BOT}/variables/{variable}`, {
    params: { path: { ...params.path, variable } },
    body: { value: await readSecret(variable) },
  });
  print(`Set ${variable}. The bot can read it, and so can anyone who can make the bot repeat it.`);
}

async function removeVariable(variable: string, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.DELETE(`${BOT}/variables/{variable}`, { params: { path: { ...params.path, variable } } });
  print(`Removed ${variable}.`);
}

async function listProviders(options: JsonOption): Promise<void> {
  const { providers } = await dataOf((await loadAccount()).api.GET('/api/admin/tools'));
  printList(
    options,
    providers.map((provider) => ({ name: provider.purpose, ...provider })),
    {
      purpose: ({ name }) => name,
      address: ({ url }) => url,
      model: ({ model, api }) => model ?? api,
      price: ({ dollars, purpose }) => `$${dollars} per ${PURPOSES[purpose].unit}`,
    },
    'No provider is set up.',
  );
}

async function setProvider(
  purpose: Purpose,
  api: ProviderApi,
  { keyStdin, price, ...rest }: ProviderOptions,
): Promise<void> {
  const body = { ...rest, api, dollars: price, key: keyStdin ? await readSecret('Key') : undefined };
  await (await loadAccount()).api.PUT(PROVIDER, { params: { path: { purpose } }, body });
  print(`${PURPOSES[purpose].title} is set up.`);
}

async function removeProvider(purpose: Purpose): Promise<void> {
  await (await loadAccount()).api.DELETE(PROVIDER, { params: { path: { purpose } } });
  print(`${PURPOSES[purpose].title} has no provider now.`);
}

async function installBrowser(): Promise<void> {
  await (await loadAccount()).api.POST('/api/admin/tools/browser');
  print('Chromium is installed.');
}
