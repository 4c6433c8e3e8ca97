import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { homeOf } from '#test/homes';
import { startMcpServer } from '#test/mcp-servers';
import { openChat, startChat, startWorld, type World } from '#test/world';
import { ensureAgentPrograms } from '#toolchain';

const KEY = 'key-of-the-notes-server';
const TOKEN = 'oauth-token-of-the-mail-server';

let world: World;
let owner: Person;
let cli: ReturnType<typeof cliFor>;
let notes: Awaited<ReturnType<typeof startMcpServer>>;
let prefix: string;
let stock: string;
let report: any;

const inWorld = (name: string) => join(world.folder, name);
function write(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Stock Hermes. Its proxy is the test's own model server, so that it can reach nothing else. */
async function runStock(home: string, program: string, ...args: string[]) {
  const proxy = new URL(world.model.url).origin;
  const env = {
    PATH: `${prefix}/bin:/usr/bin:/bin`,
    HOME: inWorld('user'),
    HERMES_HOME: home,
    HTTPS_PROXY: proxy,
    HTTP_PROXY: proxy,
    NO_PROXY: '127.0.0.1',
  };
  return (await promisify(execFile)(`${prefix}/bin/${program}`, args, { env, cwd: world.folder })).stdout;
}

function imported({ id }: { id: string }) {
  const params = { path: { workspaceId: owner.workspaceId, botId: id } };
  return homeOf(world, owner, { params, ask: async (text) => (await startChat(owner, id)).ask(text) });
}
const itemsOf = (kind: string, from = report) =>
  from.checklist.filter((item: any) => item.kind === kind).map((item: any) => item.subject);

beforeAll(async () => {
  notes = await startMcpServer({ token: KEY });
  world = await startWorld({ env: { ROOST_PRIVATE_HOSTS: new URL(notes.url).host } });
  owner = await world.signUp();
  cli = cliFor(world, owner);
  prefix = await ensureAgentPrograms(console.error);
  stock = inWorld('stock');
  mkdirSync(inWorld('user'));
  write(stock, {
    'SOUL.md': 'You are a patient archivist.',
    'memories/MEMORY.md': 'The spare key is under the blue pot.',
    'skills/home/watering/SKILL.md': '---\nname: watering\ndescription: Water the ferns\n---\nTwice a week.',
    'skills/home/felling/SKILL.md': '---\nname: felling\ndescription: Fell the trees\n---\nAll of them.',
    '.env': `NOTES_KEY=${KEY}\nOPENROUTER_API_KEY=key-of-the-model\n`,
    'mcp-tokens/mail.json': JSON.stringify({ access_token: TOKEN }),
    'config.yaml': stringify({
      timezone: 'Europe/Paris',
      skills: { disabled: ['felling'] },
      mcp_servers: {
        notes: { url: notes.url, headers: { Authorization: 'Bearer ${NOTES_KEY}' } },
        mail: { url: notes.url, auth: 'oauth', enabled: false },
        tracker: { url: notes.url, headers: { 'X-Key': '${TRACKER_KEY}' } },
        bank: { url: notes.url, client_cert: '/etc/bank.pem' },
      },
    }),
  });
  const talk = `from hermes_state import SessionDB
db = SessionDB()
db.create_session('garden', 'cli', model='a-model-at-home')
db.append_message('garden', 'user', [{'type': 'text', 'text': 'When do the tulips flower?'}])
db.append_message('garden', 'assistant', 'In April.')
db.close()
from cron.jobs import create_job
create_job('Water the ferns', '0 8 * * 1-5', name='Ferns', skills=['watering'], deliver='telegram')
create_job('Look at the pond', 'every 2h', name='Pond', repeat=3)`;
  await runStock(stock, 'python', '-c', talk);
  await runStock(stock, 'hermes', 'backup', '-o', inWorld('backup.zip'));
  report = await cli.json(['import', inWorld('backup.zip'), '--bot', 'Archivist']);
});
afterAll(() => Promise.all([world?.close(), notes?.close()]));

test('a real backup imports, and the bot has its persona, memory, skill and server', async () => {
  expect(report.imported).toMatchObject({
    persona: 1,
    memories: 1,
    skills: 2,
    conversations: 1,
    connections: 2,
  });
  await expect
    .poll(async () => (await world.sql("SELECT status FROM connections WHERE name = 'notes'"))[0].status)
    .toBe('connected');
  const { system, tools } = await imported(report).nextRequest();
  for (const text of ['patient archivist', 'under the blue pot', 'watering']) expect(system).toContain(text);
  expect(system).not.toContain('felling');
  expect(tools.join()).toContain('mcp__notes__');
});

test('the checklist says what is missing, and no key reaches the home', async () => {
  expect([itemsOf('sign_in'), itemsOf('value'), itemsOf('file')]).toEqual([
    ['mail'],
    ['tracker', '.env'],
    ['bank'],
  ]);
  expect(itemsOf('left_out')).toEqual(['auth.json', 'mcp-tokens']);
  expect(JSON.stringify(report)).not.toMatch(/key-of-the/);
  const reply = await imported(report).shell(`grep -rlE 'key-of-th[e]|oauth-toke[n]' ~ || echo none`);
  expect(reply).toContain('none');
});

test('an imported conversation goes on where it stopped', async () => {
  const [conversation] = await cli.json(['conversations', 'search', 'Archivist', 'tulips']);
  const chat = openChat(owner, conversation.id);
  expect(await chat.runs()).toMatchObject([{ text: 'When do the tulips flower?', reply: 'In April.' }]);
  const { body } = await imported(report).nextRequest(chat);
  expect(body.messages).toContainEqual(expect.objectContaining({ role: 'assistant', content: 'In April.' }));
  expect((await cli.run(['import', inWorld('backup.zip'), '--bot', 'Archivist'])).stderr).toContain(
    'already has a history',
  );
});

test('its jobs arrive as paused schedules', async () => {
  expect(await cli.json(['schedules', 'list', 'Archivist'])).toMatchObject([
    { name: 'Pond', state: 'paused', description: 'Every 2 hours', repeat: 3 },
    {
      name: 'Ferns',
      state: 'paused',
      when: '0 8 * * 1-5',
      timeZone: 'Europe/Paris',
      deliver: 'workspace',
      prompt: expect.stringContaining('watering'),
    },
  ]);
});

test('stock Hermes imports its export, which has placeholders for secrets', async () => {
  await cli.run(['tools', 'variables', 'set', 'GH_TOKEN', '--bot', 'Archivist'], { input: KEY });
  await cli.json(['export', 'Archivist', '-o', inWorld('export.zip')]);
  const home = inWorld('moved-out');
  await runStock(home, 'hermes', 'import', inWorld('export.zip'));
  expect(await runStock(home, 'hermes', 'cron', 'list', '--all')).toMatch(
    /Ferns[^]*08:00[^]*Pond[^]*2 hours/,
  );
  expect(readFileSync(join(home, '.env'), 'utf8')).toMatch(/^GH_TOKEN=$/m);
  expect(readFileSync(join(home, 'config.yaml'), 'utf8')).toContain('${MCP_NOTES_AUTHORIZATION}');
  for (const entry of readdirSync(home, { recursive: true, withFileTypes: true }).filter((found) =>
    found.isFile(),
  )) {
    expect(readFileSync(join(entry.parentPath, entry.name), 'latin1'), entry.name).not.toContain(KEY);
  }
});

test('stock Hermes goes on with the exported conversation', async () => {
  const home = inWorld('moved-out');
  const config = readFileSync(join(home, 'config.yaml'), 'utf8');
  const model = {
    provider: 'custom',
    base_url: world.model.url,
    api_key: world.model.apiKey,
    default: world.model.name,
    context_length: 128_000,
  };
  write(home, {
    'config.yaml':
      config + stringify({ model, security: { allow_lazy_installs: false, tirith_enabled: false } }),
    '.env': `MCP_NOTES_AUTHORIZATION="Bearer ${KEY}"\n`,
  });
  world.model.when('Asked at home', [{ kind: 'say', text: 'Answered at home' }]);
  expect(await runStock(home, 'hermes', 'chat', '-Q', '--resume', 'garden', '-q', 'Asked at home')).toContain(
    'Answered at home',
  );
  const [{ system, body, tools }] = world.model.requestsFor('Asked at home');
  for (const text of ['patient archivist', 'under the blue pot', 'watering']) expect(system).toContain(text);
  expect(system).not.toContain('felling');
  expect(JSON.stringify(body.messages)).toContain('In April.');
  expect(tools.join()).toContain('mcp__notes__');
});

test('a folder imports without its links, and without the history of a newer Hermes', async () => {
  const folder = inWorld('newer');
  cpSync(stock, folder, { recursive: true });
  symlinkSync(join(folder, '.env'), join(folder, 'memories/USER.md'));
  using database = new DatabaseSync(join(folder, 'state.db'));
  database.exec('UPDATE schema_version SET version = 99');
  writeFileSync(join(folder, 'config.yaml'), 'timezone: Paris\rmodel: any\r');
  const newer = await cli.json(['import', folder, '--bot', 'Newer']);
  expect(newer.imported).toMatchObject({ memories: 1, skills: 2 });
  expect(itemsOf('left_out', newer)).toEqual(
    expect.arrayContaining(['The history', 'mcp-tokens', 'memories/USER.md']),
  );
  expect(JSON.stringify(newer.checklist)).toContain('newer Hermes');
  expect(newer.checklist.map(({ message }) => message).join()).toContain('"Paris" is not a time zone');
});

test('a profile export imports, and anything else leaves no bot behind', async () => {
  await runStock(stock, 'hermes', 'profile', 'export', 'default', '-o', inWorld('profile.tar.gz'));
  const profile = await cli.json(['import', inWorld('profile.tar.gz'), '--bot', 'Profile']);
  expect(profile.imported).toMatchObject({ persona: 1, memories: 1, skills: 2 });
  expect((await cli.run(['import', join(stock, 'SOUL.md'), '--bot', 'Wrong'])).stderr).toContain(
    'neither a ZIP',
  );
  expect((await cli.json(['bots', 'list'])).map(({ name }: any) => name)).not.toContain('Wrong');
});

test('files, memory and undo work from the terminal', async () => {
  await cli.run(['files', 'upload', 'Profile', join(stock, 'SOUL.md'), 'papers/']);
  expect(await cli.json(['files', 'list', 'Profile', 'papers'])).toMatchObject([{ name: 'SOUL.md' }]);
  await cli.run(['files', 'download', 'Profile', 'papers/SOUL.md']);
  expect(existsSync(join(cli.configDir, 'SOUL.md'))).toBe(true);
  await cli.json(['memory', 'set', 'Profile', '-'], { input: 'Forgotten' });
  const [change] = await cli.json(['history', 'Profile']);
  expect((await cli.run(['history', 'show', 'Profile', change.id])).stdout).toContain('+Forgotten');
  await cli.run(['history', 'undo', 'Profile', change.id]);
  expect((await cli.run(['memory', 'show', 'Profile'])).stdout).toContain('blue pot');
});
