import { type Command, Option } from 'commander';
import { dataOf } from '#api-client';
import { BotTemplateId, templateOf } from '#contracts/bot-templates';
import type { Bot, BotChange } from '#contracts/bots';
import { invalid } from '#errors';
import { BOT, findBot, listBots, openBot } from '../find-bot.ts';
import { confirmed, readStandardInput } from '../input.ts';
import { type JsonOption, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';
import { findMember } from './members.ts';

export function register(program: Command): void {
  const bots = program.command('bots').description('Create and manage bots');
  const command = (usage: string, description: string): Command =>
    bots.command(usage).description(description).option('--json', 'print JSON');
  command('create <name>', 'Make a bot')
    .option('--persona <text>', 'who it is and how it works')
    .addOption(
      new Option('--template <id>', 'take the persona of a template')
        .choices(BotTemplateId.options)
        .conflicts('persona'),
    )
    .action(create);
  command('templates', 'List the templates that a bot can start from').action(listTemplates);
  command('list', 'List your bots, and those shared with you').action(list);
  command('show [name]', 'Show a bot').action(show);
  command('rename <name> <new-name>', 'Rename a bot').action(rename);
  command('persona <name> [text]', "Print a bot's persona, or set it (- reads standard input)").action(
    printOrSetPersona,
  );
  command('time-zone <name> <zone>', "Set a bot's time zone, such as Europe/Paris").action(setTimeZone);
  command('share <name> [email]', 'Share a bot with a member, or list who has it')
    .option('--remove', 'stop sharing it with them')
    .option('-y, --yes', 'do not ask')
    .action(share);
  command('sleep [name]', "End a bot's processes until its next message").action(sleep);
  command('delete <name>', 'Delete a bot, with its conversations, memory and files')
    .option('-y, --yes', 'do not ask')
    .action(remove);
}

async function create(
  name: string,
  options: JsonOption & { persona?: string; template?: BotTemplateId },
): Promise<void> {
  const session = await loadSession();
  const { persona, template } = options;
  const body = { name, persona, template, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const params = inWorkspace(session);
  const bot = await dataOf(session.api.POST('/api/workspaces/{workspaceId}/bots', { params, body }));
  printResult(
    options,
    bot,
    [`Made ${bot.name}. Talk to it with \`roost chat\`.`, ...nextSteps(bot)].join('\n'),
  );
}

/** What a new bot lacks to do what its template promises. */
function nextSteps(bot: Bot): string[] {
  const { apps, schedule } = templateOf(bot);
  const connect = (entry: string): string =>
    `roost apps connect ${entry} --bot ${bot.id}${entry === 'mail' ? ' --address ADDRESS' : ''}`;
  const steps = apps.map(
    ({ what, entries }) => `It needs your ${what}: ${entries.map(connect).join('\n  or: ')}`,
  );
  if (!schedule) return steps;
  const { name, when, prompt } = schedule;
  return [
    ...steps,
    `To let it work by itself: roost schedules add ${bot.id} --name "${name}" --when "${when}" -m "${prompt}"`,
  ];
}

async function listTemplates(options: JsonOption): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session);
  printList(
    options,
    (await dataOf(session.api.GET('/api/workspaces/{workspaceId}/bot-templates', { params }))).items,
    {
      id: ({ id }) => id,
      needs: ({ apps }) => apps.map(({ what }) => what).join(', ') || '-',
      purpose: ({ hint }) => hint,
    },
    'There are none.',
  );
}

async function list(options: JsonOption): Promise<void> {
  printList(
    options,
    await listBots(await loadSession()),
    {
      name: ({ name }) => name,
      state: stateOf,
      owner: ({ mine, owner }) => (mine ? 'you' : owner.name),
      id: ({ id }) => id,
    },
    'You have no bots. Make one with `roost bots create NAME`.',
  );
}

async function show(typed: string | undefined, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const bot = await findBot(session, typed);
  const params = inWorkspace(session, { botId: bot.id });
  const { paused } = await dataOf(session.api.GET(`${BOT}/pause`, { params }));
  const facts = [
    `${bot.name} (${paused ? 'paused' : stateOf(bot)})`,
    `Id: ${bot.id}`,
    `Owner: ${bot.owner.name}`,
    `Time zone: ${bot.timeZone}`,
  ];
  printResult(options, { ...bot, paused }, [...facts, `Persona: ${bot.persona || 'none'}`].join('\n'));
}

async function rename(typed: string, name: string, options: JsonOption): Promise<void> {
  const bot = await change(typed, { name });
  printResult(options, bot, `The bot is now ${bot.name}.`);
}

async function setTimeZone(typed: string, timeZone: string, options: JsonOption): Promise<void> {
  const bot = await change(typed, { timeZone });
  printResult(options, bot, `${bot.name} is now in ${bot.timeZone}. Its schedules keep their own zones.`);
}

async function printOrSetPersona(
  typed: string,
  text: string | undefined,
  options: JsonOption,
): Promise<void> {
  if (text === undefined) {
    const bot = await findBot(await loadSession(), typed);
    return printResult(options, bot, bot.persona);
  }
  const persona = text === '-' ? await readStandardInput() : text;
  // A persona has no undo, and a failed command earlier in a pipe gives nothing.
  if (text === '-' && !persona.trim())
    throw invalid(
      'empty_input',
      'Standard input is empty, so the persona was kept.',
      'To clear it, give "" in place of -.',
    );
  const bot = await change(typed, { persona });
  printResult(options, bot, `${bot.name} has the new persona from its next message.`);
}

async function share(
  typed: string,
  email: string | undefined,
  options: JsonOption & { remove?: boolean; yes?: boolean },
): Promise<void> {
  const session = await loadSession();
  const { id: botId, name } = await findBot(session, typed);
  if (email === undefined) {
    const { items } = await dataOf(
      session.api.GET(`${BOT}/shares`, { params: inWorkspace(session, { botId }) }),
    );
    const columns = { name: (to: { name: string }) => to.name, email: (to: { email: string }) => to.email };
    return printList(options, items, columns, `${name} is shared with nobody.`);
  }
  const member = await findMember(session, email);
  const params = inWorkspace(session, { botId, userId: member.id });
  if (options.remove) {
    await session.api.DELETE(`${BOT}/shares/{userId}`, { params });
    return printResult(options, member, `${name} is no longer shared with ${member.email}.`);
  }
  const exposure = `Through ${name}, ${member.email} can reach its memory, history, files and connections.`;
  if (!(await confirmed(`${exposure} Share it?`, options))) return;
  await session.api.PUT(`${BOT}/shares/{userId}`, { params });
  printResult(options, member, `Shared. ${exposure}`);
}

async function sleep(typed: string | undefined, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const bot = await findBot(session, typed);
  await session.api.POST(`${BOT}/sleep`, { params: inWorkspace(session, { botId: bot.id }) });
  printResult(options, { ...bot, awake: false }, `${bot.name} is asleep.`);
}

async function remove(typed: string, options: JsonOption & { yes?: boolean }): Promise<void> {
  const session = await loadSession();
  const bot = await findBot(session, typed);
  if (!(await confirmed(`Delete ${bot.name}, with its conversations, memory and files?`, options))) return;
  await session.api.DELETE(BOT, { params: inWorkspace(session, { botId: bot.id }) });
  printResult(options, bot, `Deleted ${bot.name}.`);
}

async function change(typed: string, body: BotChange): Promise<Bot> {
  const { api, params } = await openBot(typed);
  return dataOf(api.PATCH(BOT, { params, body }));
}

function stateOf(bot: Bot): string {
  return bot.awake ? 'awake' : 'asleep';
}
