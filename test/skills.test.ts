import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { type Header, pack } from 'tar-stream';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataOf, fileBody } from '#api-client';
import { writeZip } from '#archives';
import type { SkillInstallation, SkillReference } from '#contracts/skills';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { allowHosts } from '#test/connections';
import { homeOf } from '#test/homes';
import { listen } from '#test/mcp-servers';
import { call, say, type Step } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

const SKILLS = '/api/workspaces/{workspaceId}/bots/{botId}/skills';
const LIBRARY = '/api/workspaces/{workspaceId}/skill-library';
let world: World;
let owner: Person;

beforeAll(async () => {
  world = await startWorld();
  owner = await world.signUp();
});
afterAll(() => world?.close());

const skillText = (name: string, description = `All about ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\nSteps.\n`;

async function tarOf(...entries: (Partial<Header> & { name: string; text?: string | Buffer })[]) {
  const tar = pack();
  for (const { text = '', ...header } of entries) tar.entry(header, text);
  tar.finalize();
  return gzipSync(await buffer(tar));
}

let turns = 0;
async function newBot(person = owner) {
  const bot = await createBot(person);
  const chat = await bot.startChat();
  const { api, workspaceId } = person;
  const { params } = bot;
  const one = (skill: string) => ({ params: { path: { ...params.path, skill } } });
  return {
    ...bot,
    one,
    list: async () => (await dataOf(api.GET(SKILLS, { params }))).items,
    read: (name: string) => dataOf(api.GET(`${SKILLS}/{skill}`, one(name))),
    write: (content: string) => dataOf(api.POST(SKILLS, { params, body: { content } })),
    preview: (body: SkillReference) =>
      dataOf(api.POST(`${LIBRARY}/preview`, { params: { path: { workspaceId } }, body })),
    install: (body: SkillInstallation) => dataOf(api.POST(`${SKILLS}/install`, { params, body })),
    upload: (content: Buffer) =>
      dataOf(api.POST(`${SKILLS}/upload`, { params, ...fileBody(new Blob([new Uint8Array(content)])) })),
    /** The model's last request in the next turn of one conversation. */
    async turn(...steps: Step[]) {
      const marker = `Turn ${++turns}.`;
      world.model.when(marker, [...steps, say('Done.')]);
      await chat.ask(marker);
      return world.model.requestsFor(marker).at(-1)!;
    },
  };
}

test('Hermes’s skills can be searched, read and installed from the terminal, with their scripts', async () => {
  const bot = await newBot();
  const cli = cliFor(world, owner);
  const all = Object.groupBy(await cli.json(['skills', 'search']), ({ source }: any) => source);
  expect([all.bundled?.length, all.optional?.length]).toEqual([69, 104]);
  expect((await cli.json(['skills', 'search', 'ArXiv']))[0].name).toBe('arxiv');
  const { files } = await cli.json(['skills', 'preview', 'arxiv']);
  await cli.json(['skills', 'install', 'bundled/arxiv', '--bot', bot.id]);
  expect(await bot.list()).toMatchObject([{ name: 'arxiv', origin: 'bundled', changed: false }]);
  const { results } = await bot.turn(call('skill_view', { name: 'arxiv', file_path: files[0].path }));
  expect(JSON.parse(results[0]).content).toBe(files[0].text);
});

test('writing, editing, switching off and removing each apply from the next message', async () => {
  const bot = await newBot();
  await bot.turn();
  await bot.write(`\uFEFF${skillText('ringing', 'Use when: a heron is caught.').replaceAll('\n', '\r\n')}`);
  expect((await bot.turn()).system).toContain('a heron is caught');

  const { digest } = await bot.read('ringing');
  const edit = (content: string) =>
    owner.api.PUT(`${SKILLS}/{skill}`, { ...bot.one('ringing'), body: { content, digest } });
  await edit(skillText('ringing', 'For egrets.'));
  await expect(edit(skillText('ringing', 'Stale.'))).rejects.toMatchObject({ code: 'skill_changed' });
  expect((await bot.turn()).system).toContain('For egrets.');

  for (const enabled of [false, true]) {
    await owner.api.PATCH(`${SKILLS}/{skill}`, { ...bot.one('ringing'), body: { enabled } });
    expect((await bot.turn()).system.includes('For egrets.')).toBe(enabled);
  }
  await owner.api.DELETE(`${SKILLS}/{skill}`, bot.one('ringing'));
  expect((await bot.turn()).system).not.toContain('For egrets.');
  const home = homeOf(world, owner, bot);
  await home.undo((await home.changes('skills'))[0]);
  expect(await bot.list()).toMatchObject([{ name: 'ringing', origin: 'owner' }]);
});

test('what the bot writes or changes shows up as such', async () => {
  const bot = await newBot();
  await bot.write(skillText('given'));
  await bot.turn(
    call('skill_manage', {
      action: 'create',
      name: 'learnt',
      category: 'birds',
      content: skillText('learnt'),
    }),
    call('skill_manage', {
      action: 'patch',
      name: 'given',
      old_string: 'Steps.',
      new_string: 'Better steps.',
    }),
  );
  expect(await bot.list()).toMatchObject([
    { name: 'given', origin: 'owner', changed: true },
    { name: 'learnt', origin: 'bot' },
  ]);
  // Neither the bot's skill nor its category's folder is overwritten.
  await expect(bot.write(skillText('learnt'))).rejects.toMatchObject({ code: 'skill_exists' });
  await bot.write(skillText('birds'));
  expect(await bot.list()).toHaveLength(3);
});

test('an address goes through the guard, and what is installed is what was read', async () => {
  const bot = await newBot();
  let body: Buffer | string = await tarOf(
    { name: 'repo/a/SKILL.md', text: skillText('first') },
    { name: 'repo/b/SKILL.md', text: skillText('second') },
  );
  const site = await listen((_, response) => response.end(body));
  onTestFinished(() => site.close());
  const url = `${site.origin}/skills.tar.gz`;
  await expect(bot.preview({ url })).rejects.toMatchObject({ code: 'private_address' });
  await allowHosts(world, owner, url);
  await expect(bot.preview({ url })).rejects.toMatchObject({ code: 'several_skills' });
  const from = { url: `${url}#b` };
  const { digest } = await bot.preview(from);
  expect(await bot.install({ from, digest })).toMatchObject({ name: 'second', origin: 'address' });
  body = skillText('second', 'Swapped.');
  await expect(bot.install({ from, digest, replace: true })).rejects.toMatchObject({ code: 'skill_changed' });
  body = '<!DOCTYPE html><p>Sign in';
  await expect(bot.install({ from })).rejects.toMatchObject({ code: 'not_a_skill' });
});

test('an upload keeps its regular files, and nothing that reaches outside or exhausts', async () => {
  const bot = await newBot();
  const skill = { name: 'tool/SKILL.md', text: skillText('tool') };
  await bot.upload(
    await tarOf(
      skill,
      { name: 'tool/run.sh', text: 'echo ran', mode: 0o755 },
      { name: 'tool/link', type: 'symlink', linkname: world.folder },
      { name: 'tool/device', type: 'character-device' },
    ),
  );
  expect((await bot.read('tool')).files.map(({ path }) => path)).toEqual(['run.sh']);
  const { results } = await bot.turn(call('terminal', { command: 'cd ~/.hermes/skills/tool; ls; ./run.sh' }));
  expect(JSON.parse(results[0]).output).toBe('SKILL.md\nrun.sh\nran');

  const zeros = () => Array<Buffer>(101).fill(Buffer.alloc(2 ** 20));
  const refused: [Buffer, RegExp][] = [
    [await tarOf(skill, { name: 'tool/../../escaped', text: 'x' }), /outside|\.\./],
    [await buffer(writeZip([{ path: 'bomb', content: zeros }])), /100 MB/],
    [await tarOf({ name: 'README.md', text: 'x' }), /no SKILL.md/],
    [Buffer.from(skillText('../up')), /cannot be a skill's name/],
    [Buffer.from('Just words.'), /no name/],
    [Buffer.from(skillText('wide'), 'utf16le'), /not UTF-8/],
  ];
  for (const [content, reason] of refused) await expect(bot.upload(content)).rejects.toThrow(reason);
  expect(await bot.list()).toHaveLength(1);
});

test('links that the bot plants are not followed by listing, reading, sharing or installing', async () => {
  const outside = join(world.folder, 'outside');
  mkdirSync(outside);
  writeFileSync(join(outside, 'SKILL.md'), skillText('private'));
  const bot = await newBot();
  await bot.write(skillText('real'));
  const command = `cd ~/.hermes/skills; ln -s ${outside} linked; ln -s ${outside}/SKILL.md real/leak; mkdir odd; mkfifo odd/SKILL.md real/pipe; ls real`;
  expect((await bot.turn(call('terminal', { command }))).results[0]).toContain('leak');
  expect(await bot.list()).toMatchObject([{ name: 'real' }]);
  expect((await bot.read('real')).files).toEqual([]);
  await bot.write(skillText('linked'));
  expect((await bot.list()).map(({ name }) => name)).toEqual(['linked', 'real']);
});

test('a shared skill reaches colleagues as a copy, and no other workspace', async () => {
  const colleague = await world.addColleague(owner);
  const [mine, theirs, foreign] = [
    await newBot(),
    await newBot(colleague),
    await newBot(await world.signUp('stranger')),
  ];
  const from = { source: 'shared', name: 'house-style' } as const;
  await mine.write(skillText(from.name));
  await owner.api.POST(`${SKILLS}/{skill}/share`, mine.one(from.name));
  expect(await theirs.install({ from })).toMatchObject({ origin: 'shared' });
  await expect(foreign.install({ from })).rejects.toMatchObject({ code: 'not_found' });
  await expect(colleague.api.POST(`${SKILLS}/{skill}/share`, theirs.one(from.name))).rejects.toMatchObject({
    code: 'name_taken',
  });

  const unshare = ({ api, workspaceId }: Person) =>
    api.DELETE(`${LIBRARY}/shared/{skill}`, { params: { path: { workspaceId, skill: from.name } } });
  await expect(unshare(colleague)).rejects.toMatchObject({ code: 'owner_only' });
  await unshare(owner);
  await expect(theirs.preview(from)).rejects.toMatchObject({ code: 'not_found' });
  expect(await theirs.list()).toHaveLength(1);
});
