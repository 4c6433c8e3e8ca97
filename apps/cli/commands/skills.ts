import type { Command } from 'commander';
import { dataOf, fileBody } from '#api-client';
import {
  type LibrarySkill,
  MAX_ARCHIVE_MEGABYTES,
  SKILL_ORIGINS,
  type SkillReference,
} from '#contracts/skills';
import { invalid } from '#errors';
import { BOT, botCommand, type BotOptions, openBot } from '../find-bot.ts';
import { confirmed, readInputFile, readInputText } from '../input.ts';
import { type JsonOption, print, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession } from '../session.ts';

const SKILLS = `${BOT}/skills` as const;
const LIBRARY = '/api/workspaces/{workspaceId}/skill-library';

type AddOptions = BotOptions & { replace?: boolean };

export function register(program: Command): void {
  const skills = program.command('skills').description("Find, install and edit a bot's skills");
  const withJson = (command: Command): Command => command.option('--json', 'print JSON');
  const adding = (command: Command): Command =>
    withJson(command).option('--replace', 'replace a skill of the same name');
  withJson(skills.command('search [words...]'))
    .description("Search Hermes's skills and the workspace's")
    .action(search);
  withJson(skills.command('preview <name-or-url>'))
    .description('Read a skill before installing it')
    .action(preview);
  adding(botCommand(skills, 'install <name-or-url>', 'Install a skill')).action(install);
  adding(botCommand(skills, 'upload <file>', 'Install a SKILL.md, or a ZIP or .tar.gz of a skill')).action(
    upload,
  );
  withJson(botCommand(skills, 'list', "List the bot's skills")).action(list);
  withJson(botCommand(skills, 'show <name>', 'Print its SKILL.md')).action(show);
  botCommand(skills, 'edit <name> <file>', 'Replace its SKILL.md, and keep its other files').action(edit);
  for (const state of ['on', 'off'])
    botCommand(skills, `${state} <name>`, `Switch a skill ${state}`).action(
      (name: string, options: BotOptions) => switchTo(name, state === 'on', options),
    );
  botCommand(skills, 'remove <name>', 'Remove a skill').option('-y, --yes', 'do not ask').action(remove);
  botCommand(skills, 'share <name>', 'Offer a copy to everyone in the workspace').action(share);
  skills.command('unshare <name>').description('Withdraw a shared skill').action(unshare);
}

async function findInLibrary(words: string): Promise<LibrarySkill[]> {
  const session = await loadSession();
  return (
    await dataOf(session.api.GET(LIBRARY, { params: { ...inWorkspace(session), query: { search: words } } }))
  ).items;
}

const fullName = ({ source, name }: LibrarySkill): string => `${source}/${name}`;

async function referenceTo(typed: string): Promise<SkillReference> {
  if (typed.includes('://')) return { url: typed };
  const matches = (await findInLibrary('')).filter((skill) => [skill.name, fullName(skill)].includes(typed));
  const [only] = matches;
  if (!only)
    throw invalid('unknown_skill', `No skill is named ${typed}.`, 'Look for it with `roost skills search`.');
  if (matches.length > 1)
    throw invalid(
      'ambiguous_skill',
      `Several skills are named ${typed}.`,
      `Write ${matches.map(fullName).join(' or ')}.`,
    );
  return { source: only.source, name: only.name };
}

async function search(words: string[], options: JsonOption): Promise<void> {
  printList(
    options,
    await findInLibrary(words.join(' ')),
    { skill: fullName, about: ({ description }) => description.slice(0, 80) },
    'No skill matches.',
  );
}

async function preview(typed: string, options: JsonOption): Promise<void> {
  const session = await loadSession();
  const skill = await dataOf(
    session.api.POST(`${LIBRARY}/preview`, { params: inWorkspace(session), body: await referenceTo(typed) }),
  );
  printResult(options, skill, [skill.content, ...skill.files.map(({ path }) => `Also: ${path}`)].join('\n'));
}

async function install(typed: string, options: AddOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  const body = { from: await referenceTo(typed), replace: options.replace };
  const skill = await dataOf(api.POST(`${SKILLS}/install`, { params, body }));
  printResult(options, skill, `Installed ${skill.name}.`);
}

async function upload(file: string, options: AddOptions): Promise<void> {
  const content = new Blob([new Uint8Array(await readInputFile(file, MAX_ARCHIVE_MEGABYTES))]);
  const { api, params } = await openBot(options.bot);
  const query = { replace: options.replace ? 'true' : 'false' } as const;
  const skill = await dataOf(
    api.POST(`${SKILLS}/upload`, { params: { ...params, query }, ...fileBody(content) }),
  );
  printResult(options, skill, `Installed ${skill.name}.`);
}

async function list(options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  printList(
    options,
    (await dataOf(api.GET(SKILLS, { params }))).items,
    {
      skill: ({ name }) => name,
      state: ({ enabled }) => (enabled ? 'on' : 'off'),
      origin: ({ origin, changed }) => SKILL_ORIGINS[origin] + (changed ? ', changed since' : ''),
    },
    'The bot has no skills. Find some with `roost skills search`.',
  );
}

async function show(skill: string, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  const found = await dataOf(api.GET(`${SKILLS}/{skill}`, { params: { path: { ...params.path, skill } } }));
  printResult(options, found, found.content.trimEnd());
}

async function edit(skill: string, file: string, options: BotOptions): Promise<void> {
  const content = await readInputText(file);
  const { api, params } = await openBot(options.bot);
  await api.PUT(`${SKILLS}/{skill}`, { params: { path: { ...params.path, skill } }, body: { content } });
  print(`Saved ${skill}.`);
}

async function switchTo(skill: string, enabled: boolean, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.PATCH(`${SKILLS}/{skill}`, { params: { path: { ...params.path, skill } }, body: { enabled } });
  print(`Switched ${skill} ${enabled ? 'on' : 'off'}.`);
}

async function remove(skill: string, options: BotOptions & { yes?: boolean }): Promise<void> {
  const { api, params } = await openBot(options.bot);
  if (!(await confirmed(`Remove ${skill}?`, options))) return;
  await api.DELETE(`${SKILLS}/{skill}`, { params: { path: { ...params.path, skill } } });
  print(`Removed ${skill}. \`roost history\` can undo that.`);
}

async function share(skill: string, options: BotOptions): Promise<void> {
  const { api, params } = await openBot(options.bot);
  await api.POST(`${SKILLS}/{skill}/share`, { params: { path: { ...params.path, skill } } });
  print(`Everyone in the workspace can now read and install ${skill}.`);
}

async function unshare(skill: string): Promise<void> {
  const session = await loadSession();
  await session.api.DELETE(`${LIBRARY}/shared/{skill}`, { params: inWorkspace(session, { skill }) });
  print(`Withdrew ${skill}. Bots that installed it keep their copy.`);
}
