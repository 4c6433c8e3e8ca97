import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { call, fail, hold, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let owner: Person;
let cli: ReturnType<typeof cliFor>;

beforeAll(async () => {
  world = await startWorld();
  owner = await world.signUp();
  cli = cliFor(world, owner);
  await createBot(owner, { name: 'Scout' });
});
afterAll(() => world?.close());

const eventsIn = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a bot is made, changed, shared and deleted', async () => {
  const colleague = await world.addColleague(owner);
  const { id } = await cli.json(['bots', 'create', 'Draft']);
  await cli.json(['bots', 'rename', 'draft', 'Café']);
  await cli.json(['bots', 'persona', 'Café'.normalize('NFD'), '-'], { input: '\uFEFFBe \u001b[2Jbrief.\n' });
  expect((await cli.run(['bots', 'persona', id, '-'])).stderr).toContain('the persona was kept');
  expect(await cli.json(['bots', 'time-zone', id, 'Asia/Tokyo'])).toMatchObject({ timeZone: 'Asia/Tokyo' });
  await cli.json(['bots', 'share', id, colleague.email]);
  expect((await cliFor(world, colleague).run(['bots', 'show'])).stdout).toContain('Persona: Be [2Jbrief.\n');
  expect((await cli.run(['bots', 'show'])).stderr).toContain('several bots');
  await cli.json(['bots', 'delete', 'Café']);
  expect((await cli.run(['bots', 'list'])).stdout).toMatch(
    /^NAME +STATE +OWNER +ID\nScout +asleep +you +\S+\n$/,
  );
});

test('a bot starts from a template, with a command for its schedule that works', async () => {
  const templates = await cli.json(['bots', 'templates']);
  const { persona, schedule } = templates.find(({ id }) => id === 'morning-briefing');
  const { stdout } = await cli.run(['bots', 'create', 'Early', '--template', 'morning-briefing']);
  expect(stdout).toContain('roost apps connect google-calendar');
  const words = /roost (schedules add .*)/.exec(stdout)![1].match(/"[^"]*"|\S+/g)!;
  expect(await cli.json(words.map((word) => word.replaceAll('"', '')))).toMatchObject({
    prompt: schedule.prompt,
  });
  expect(await cli.json(['bots', 'delete', 'Early'])).toMatchObject({ persona });
});

test('a run prints its events, and its conversation can be continued, found, read and deleted', async () => {
  world.model.when('herons', [call('terminal', { command: 'echo seven' }), say('There are seven herons.')]);
  writeFileSync(join(cli.configDir, 'survey.txt'), 'Counted at dawn');
  const first = await cli.run([
    'chat',
    'Scout',
    '-m',
    'Count the herons',
    '--attach',
    'survey.txt',
    '--json',
  ]);
  const events = eventsIn(first.stdout);
  expect(first.code).toBe(0);
  expect(events[0]).toMatchObject({ type: 'run.started', conversationId: expect.any(String) });
  expect(events).toContainEqual(expect.objectContaining({ type: 'tool', state: 'succeeded' }));
  expect(
    events
      .filter(({ type }) => type === 'text')
      .map(({ text }) => text)
      .join('')
      .trim(),
  ).toBe('There are seven herons.');
  expect(events.at(-1)).toMatchObject({ type: 'run.finished', status: 'succeeded' });

  const { conversationId } = events[0];
  world.model.when('egrets', [say('No \u001b]0;title\u0007egrets.')]).when('Thanks', [say('Any time.')]);
  const typed = await cli.run(['chat', 'Scout', '--conversation', conversationId], {
    input: 'And egrets?\r\n\r\nThanks',
  });
  expect(typed).toEqual({ code: 0, stdout: 'No ]0;titleegrets.\nAny time.\n', stderr: '' });

  expect(await cli.json(['conversations', 'search', 'Scout', 'egrets'])).toMatchObject([
    { id: conversationId },
  ]);
  await cli.json(['conversations', 'rename', conversationId, 'Waders']);
  const { stdout } = await cli.run(['conversations', 'show', conversationId]);
  expect(stdout).toMatch(/^Waders.*> Count the herons.*seven herons.*> And egrets\?.*Any time/s);
  await cli.run(['conversations', 'download', /survey.txt \((.+)\)/.exec(stdout)![1], 'copy.txt']);
  expect(readFileSync(join(cli.configDir, 'copy.txt'), 'utf8')).toBe('Counted at dawn');
  await cli.run(['conversations', 'delete', conversationId]);
  expect(await cli.json(['conversations', 'list', 'Scout'])).toEqual([]);
});

test('a message that cannot be sent starts no conversation', async () => {
  const before = await cli.json(['conversations', 'list', 'Scout']);
  expect(await cli.run(['chat', 'Scout', '-m', ' '])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Write something'),
  });
  expect(await cli.run(['chat', 'Scout', '-m', 'Read it', '--attach', 'absent.txt'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('absent.txt'),
  });
  expect(await cli.json(['conversations', 'list', 'Scout'])).toEqual(before);
});

test('the reply streams, and Ctrl-C stops the run', async () => {
  world.model.when('long story', [hold('Once upon', ' a time')]);
  const { child, output, finished } = cli.start(['chat', 'Scout', '-m', 'Tell a long story']);
  await expect.poll(() => output.stdout).toContain('Once upon');
  child.kill('SIGINT');
  expect(await finished).toMatchObject({ code: 130, stderr: expect.stringContaining('[cancelled]') });
});

test('a run is stopped from another terminal', async () => {
  world.model.when('endless story', [hold('Long ago', ' and so on')]);
  const { output, finished } = cli.start(['chat', 'Scout', '-m', 'Tell an endless story', '--json']);
  await expect.poll(() => output.stdout).toMatch(/Long ago.*\n/);
  const [{ conversationId, runId }] = eventsIn(output.stdout);
  expect(await cli.json(['conversations', 'stop', conversationId])).toEqual([{ id: runId }]);
  expect(eventsIn((await finished).stdout).at(-1)).toMatchObject({ status: 'cancelled' });
});

test("a failed run exits with 1, and its error is not printed as the bot's reply", async () => {
  world.model.when('doomed', [fail(400)]);
  expect(await cli.run(['chat', 'Scout', '-m', 'A doomed question'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('[failed]'),
  });
  await cli.json(['bots', 'sleep', 'Scout']);
  expect(await cli.json(['bots', 'show', 'Scout'])).toMatchObject({ awake: false });
});

test("the demo model's replies are labelled", async () => {
  const demo = await dataOf(
    (await world.operator()).api.POST('/api/admin/models', { body: { provider: 'demo' } }),
  );
  const { id } = await createBot(owner, { modelId: demo.id });
  const { code, stdout } = await cli.run(['chat', id, '-m', 'Hello']);
  expect(stdout).toMatch(/^\[Demo model: this reply is scripted\]\n\S/);
  expect(code).toBe(0);
});
