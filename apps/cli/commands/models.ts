import type { Command } from 'commander';
import { dataOf } from '#api-client';
import type { ModelChange, ModelChoice, ModelDetails, Prices } from '#contracts/models';
import { invalid } from '#errors';
import { BOT, botCommand, type BotOptions, openBot } from '../find-bot.ts';
import { amount, confirmed, readSecret } from '../input.ts';
import { pickOne } from '../lookup.ts';
import { type JsonOption, print, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

const INCLUDED = '/api/admin/models';
const OWN = '/api/workspaces/{workspaceId}/own-models';
const MODELS = {
  noun: 'model',
  command: 'roost models list --json',
  nameOf: ({ label }: ModelChoice) => label,
};

interface ChangeOptions extends JsonOption {
  label?: string;
  keyStdin?: boolean;
  context?: number;
  maxOutput?: number;
  vision?: boolean;
  inputPrice?: number;
  outputPrice?: number;
  cachedPrice?: number;
}

type EndpointOptions = ChangeOptions & { included?: boolean; url?: string };

export function register(program: Command): void {
  const models = program.command('models').description('Choose and add models');
  models
    .command('list')
    .description('List those that bots here can use')
    .option('--json', 'print JSON')
    .action(list);
  models
    .command('providers')
    .description('List the presets')
    .option('--json', 'print JSON')
    .action(providers);
  models
    .command('show <model>')
    .description('Show the address and limits of one that you manage')
    .option('--json', 'print JSON')
    .action(show);
  models
    .command('discover <provider>')
    .description('List the models that a provider offers')
    .option('--included', 'as the operator: also at a private address')
    .option('--url <url>', "the base URL, if it is not the provider's usual one")
    .option('--key-stdin', 'read the key from standard input')
    .option('--json', 'print JSON')
    .action(discover);
  botCommand(
    models,
    'use <model>',
    "Set a bot's model, or follow the operator's choice with `default`",
  ).action(use);
  withDetails(models.command('add <provider> [name]'))
    .description("Check a model with a tool call, and add it on the workspace's own key")
    .option('--included', 'as the operator: offer it to every workspace')
    .option('--url <url>', "the base URL, if it is not the provider's usual one")
    .action(add);
  withDetails(models.command('change <model>'))
    .description("Change a model's key, prices or limits")
    .action(change);
  models
    .command('default <model>')
    .description('As the operator: make an included model the default')
    .action(makeDefault);
  models
    .command('remove <model>')
    .description('Remove a model')
    .option('-y, --yes', 'do not ask')
    .action(remove);
}

function withDetails(command: Command): Command {
  return command
    .option('--key-stdin', 'read the key from standard input')
    .option('--label <text>', 'the name that people see')
    .option('--context <tokens>', 'the length of its context', amount)
    .option('--max-output <tokens>', 'the longest reply', amount)
    .option('--vision', 'it can read images')
    .option('--no-vision', 'it cannot')
    .option('--input-price <dollars>', 'per million tokens', amount)
    .option('--output-price <dollars>', 'per million tokens', amount)
    .option('--cached-price <dollars>', 'per million cached input tokens', amount)
    .option('--json', 'print JSON');
}

async function changeIn(options: ChangeOptions): Promise<ModelChange> {
  const { label, vision, inputPrice: input, outputPrice: output, cachedPrice: cachedInput } = options;
  const prices = input === undefined || output === undefined ? undefined : { input, output, cachedInput };
  if (!prices && (input ?? output ?? cachedInput) !== undefined) {
    throw invalid(
      'price_incomplete',
      'A price has two parts.',
      'Give both --input-price and --output-price.',
    );
  }
  const key = options.keyStdin ? await readSecret('Key') : undefined;
  return { label, vision, prices, key, contextLength: options.context, maxOutputTokens: options.maxOutput };
}

async function listModels(session: Session): Promise<ModelChoice[]> {
  return (
    await dataOf(session.api.GET('/api/workspaces/{workspaceId}/models', { params: inWorkspace(session) }))
  ).items;
}

async function findModel(session: Session, typed: string): Promise<ModelChoice> {
  return pickOne(await listModels(session), typed, MODELS);
}

async function list(options: JsonOption): Promise<void> {
  printList(
    options,
    await listModels(await loadSession()),
    {
      model: ({ label, isDefault }) => (isDefault ? `${label} (default)` : label),
      source: ({ host }) => (host ? `own key, at ${host}` : 'included'),
      'per million in, out': ({ prices }) => formatPrices(prices),
    },
    'No model has been added.',
  );
}

async function providers(options: JsonOption): Promise<void> {
  const { items } = await dataOf((await loadSession()).api.GET('/api/model-providers'));
  printList(
    options,
    items,
    { provider: ({ id }) => id, name: ({ name }) => name, url: ({ url }) => url },
    'There are none.',
  );
}

async function show(typed: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const { id, source } = await findModel(session, typed);
  const { items } = await dataOf(
    source === 'own' ? session.api.GET(OWN, { params: inWorkspace(session) }) : session.api.GET(INCLUDED),
  );
  const model = pickOne<ModelDetails>(items, id, MODELS);
  const lines = [
    `${model.label}: ${model.name} at ${model.url}, ${model.hasKey ? 'with' : 'without'} a key`,
    `Context: ${model.contextLength} tokens`,
    `Longest reply: ${model.maxOutputTokens} tokens`,
    `Reads images: ${model.vision ? 'yes' : 'no'}`,
    `Per million in, out: ${formatPrices(model.prices)}`,
  ];
  printResult(options, model, lines.join('\n'));
}

async function discover(provider: string, options: EndpointOptions): Promise<void> {
  const session = await loadSession();
  const body = { provider, url: options.url, key: (await changeIn(options)).key };
  const { items } = await dataOf(
    options.included
      ? session.api.POST(`${INCLUDED}/discover`, { body })
      : session.api.POST(`${OWN}/discover`, { params: inWorkspace(session), body }),
  );
  printList(
    options,
    items,
    {
      name: ({ name }) => name,
      context: ({ contextLength }) => String(contextLength ?? ''),
      'per million in, out': ({ prices }) => formatPrices(prices),
    },
    'The provider lists no models.',
  );
}

function formatPrices(prices?: Prices | null): string {
  return prices ? `$${prices.input}, $${prices.output}` : 'no price';
}

async function use(typed: string, options: BotOptions): Promise<void> {
  const model = typed === 'default' ? undefined : await findModel(await loadSession(), typed);
  const { api, name, params } = await openBot(options.bot);
  await api.PATCH(BOT, { params, body: { modelId: model?.id ?? null } });
  print(`${name} uses ${model?.label ?? 'the default model'} from its next message.`);
}

async function add(provider: string, name: string | undefined, options: EndpointOptions): Promise<void> {
  const session = await loadSession();
  const body = { ...(await changeIn(options)), provider, name, url: options.url };
  const model = await dataOf(
    options.included
      ? session.api.POST(INCLUDED, { body })
      : session.api.POST(OWN, { params: inWorkspace(session), body }),
  );
  printResult(options, model, `Added ${model.label}${model.isDefault ? ', as the default' : ''}.`);
}

async function change(typed: string, options: ChangeOptions): Promise<void> {
  const session = await loadSession();
  const { id, source } = await findModel(session, typed);
  const body = await changeIn(options);
  const model = await dataOf(
    source === 'own'
      ? session.api.PATCH(`${OWN}/{ownModelId}`, { params: inWorkspace(session, { ownModelId: id }), body })
      : session.api.PATCH(`${INCLUDED}/{modelId}`, { params: { path: { modelId: id } }, body }),
  );
  printResult(options, model, `Changed ${model.label}.`);
}

async function makeDefault(typed: string): Promise<void> {
  const session = await loadSession();
  const { id: modelId, label } = await findModel(session, typed);
  await session.api.POST(`${INCLUDED}/{modelId}/default`, { params: { path: { modelId } } });
  print(`${label} is now the default.`);
}

async function remove(typed: string, options: { yes?: boolean }): Promise<void> {
  const session = await loadSession();
  const { id, source, label } = await findModel(session, typed);
  if (!(await confirmed(`Remove ${label}? Bots that use it stop until they are given another.`, options)))
    return;
  await (source === 'own'
    ? session.api.DELETE(`${OWN}/{ownModelId}`, { params: inWorkspace(session, { ownModelId: id }) })
    : session.api.DELETE(`${INCLUDED}/{modelId}`, { params: { path: { modelId: id } } }));
  print(`Removed ${label}.`);
}
