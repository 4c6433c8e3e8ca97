import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import { HELPER_URL } from '#hermes';
import type { Person } from '#test/accounts';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';
import { ensureOpenSsh } from '#toolchain';

const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';
let world: World;
let owner: Person;
let programs: string;
const local = (name: string) => join(world.folder, 'client', name);

beforeAll(async () => {
  programs = join(await ensureOpenSsh(console.error), 'bin');
  world = await startWorld({ env: { ROOST_SSH_CONNECTIONS: '3' } });
  owner = await world.signUp();
  mkdirSync(local(''));
  for (const [name, ...type] of [
    ['laptop', 'ed25519'],
    ['stranger', 'ed25519'],
    ['older', 'rsa', '-b', '2048'],
    ['weak', 'rsa', '-b', '1024'],
  ])
    execFileSync(`${programs}/ssh-keygen`, ['-q', '-N', '', '-C', name, '-f', local(name), '-t', ...type]);
});
afterAll(() => world?.close());

async function botWithSsh(person = owner) {
  const bot = await createBot(person);
  const { params } = bot;
  const addKey = (publicKey: string) =>
    dataOf(person.api.POST(`${BOT}/ssh/keys`, { params, body: { publicKey } }));
  const setEnabled = (enabled: boolean) => person.api.PATCH(`${BOT}/ssh`, { params, body: { enabled } });
  const key = await addKey(readFileSync(local('laptop.pub'), 'utf8'));
  const { server, enabled } = await dataOf(person.api.GET(`${BOT}/ssh`, { params }));
  expect(enabled).toBe(false);
  const { host, port, user, hostKey } = server!;
  writeFileSync(local('known'), `[${host}]:${port} ${hostKey}\n`);
  await setEnabled(true);

  /** `bot` is the host's name. */
  function start(program: string, args: string[], identity = 'laptop') {
    const settings = {
      HostName: host,
      Port: port,
      User: user,
      IdentityFile: local(identity),
      UserKnownHostsFile: local('known'),
      StrictHostKeyChecking: 'yes',
      IdentityAgent: 'none',
      BatchMode: 'yes',
    };
    const options = Object.entries(settings).map(([name, value]) => `-o${name}=${value}`);
    const child = spawn(`${programs}/${program}`, ['-F', 'none', ...options, ...args], { cwd: local('') });
    onTestFinished(() => void child.kill());
    const seen = { out: '', err: '' };
    child.stdout.on('data', (chunk) => (seen.out += chunk));
    child.stderr.on('data', (chunk) => (seen.err += chunk));
    return {
      stdin: child.stdin.on('error', () => {}),
      seen,
      done: once(child, 'close').then(([status]) => ({ status, ...seen })),
    };
  }
  function run(program: string, args: string[], { input = '', identity = 'laptop' } = {}) {
    const { stdin, done } = start(program, args, identity);
    stdin.end(input);
    return done;
  }
  return { ...bot, key, server: server!, addKey, setEnabled, start, run };
}

test('a command runs on the bot’s home, with its input, both outputs, its status and the helper', async () => {
  const bot = await botWithSsh();
  const ran = await bot.run('ssh', ['bot', 'cat > note.txt; pwd; echo oops >&2; exit 7'], {
    input: 'From the laptop',
  });
  expect(ran).toEqual({ status: 7, out: '/home/bot/work\n', err: 'oops\n' });
  world.model.when('Read the note', [
    call('read_file', { path: 'note.txt' }),
    say(({ results }) => results[0]),
  ]);
  expect((await bot.ask('Read the note')).reply).toContain('From the laptop');
  const script = `import urllib.request as r; print(r.urlopen("${HELPER_URL}/v1/models").read())`;
  expect((await bot.run('ssh', ['bot', 'python'], { input: script })).out).toContain('scripted');
});

test('scp, in both protocols, and sftp copy files unchanged', async () => {
  const bot = await botWithSsh();
  const content = randomBytes(5 * 2 ** 20);
  writeFileSync(local('up.bin'), content);
  for (const [name, ...flags] of [['new'], ['old', '-O']]) {
    expect(await bot.run('scp', [...flags, 'up.bin', `bot:${name}.bin`])).toMatchObject({ status: 0 });
    expect(await bot.run('scp', [...flags, `bot:${name}.bin`, `${name}.bin`])).toMatchObject({ status: 0 });
    expect(readFileSync(local(`${name}.bin`)).equals(content)).toBe(true);
  }
  expect((await bot.run('sftp', ['-b', '-', 'bot'], { input: 'ls -1\n' })).out).toContain('new.bin\nold.bin');
  expect(await bot.run('scp', [`bot:${local('laptop')}`, 'stolen'])).toMatchObject({ status: 1 });
});

test('a login shell has a real terminal, where Ctrl-C stops a command', async () => {
  const shell = (await botWithSsh()).start('ssh', ['-tt', 'bot']);
  shell.stdin.write('tty; sh -c "echo slee$((1))ping; exec sleep 600"\n');
  await expect.poll(() => shell.seen.out).toMatch(/\/dev\/pts\/\d[^]*slee1ping/);
  shell.stdin.write('\x03');
  await expect.poll(() => shell.seen.out).toMatch(/slee1ping[^]*bot:~\/work\$/);
  shell.stdin.write('exit 3\n');
  expect(await shell.done).toMatchObject({ status: 3 });
});

test('the terminal follows the window, and nothing is forwarded', async () => {
  const { server } = await botWithSsh();
  const client = new ssh2.Client().connect({
    ...server,
    username: server.user,
    privateKey: readFileSync(local('laptop')),
  });
  onTestFinished(() => void client.end());
  await once(client, 'ready');
  const channel = await new Promise<ssh2.ClientChannel>((resolve) =>
    client.exec('while stty size; do sleep 0.1; done', { pty: { rows: 30, cols: 100 } }, (_, opened) =>
      resolve(opened),
    ),
  );
  let shown = '';
  channel.on('data', (chunk: Buffer) => (shown += chunk));
  await expect.poll(() => shown).toContain('30 100');
  channel.setWindow(50, 132, 0, 0);
  await expect.poll(() => shown).toContain('50 132');
  const web = Number(new URL(world.url).port);
  expect(
    await new Promise((resolve) => client.forwardOut('127.0.0.1', 1, '127.0.0.1', web, resolve)),
  ).toBeInstanceOf(Error);
  expect(await new Promise((resolve) => client.forwardIn('127.0.0.1', 0, resolve))).toBeInstanceOf(Error);
});

test('only the bot’s own keys get in, and every login is in the activity log', async () => {
  const [bot, other] = [await botWithSsh(), await botWithSsh()];
  await bot.addKey(`\uFEFF ${readFileSync(local('older.pub'), 'utf8').trim()}\r\n`);
  await other.addKey(readFileSync(local('stranger.pub'), 'utf8'));
  expect(await bot.run('ssh', ['bot', 'true'], { identity: 'older' })).toMatchObject({ status: 0 });
  expect((await bot.run('ssh', ['bot', 'true'], { identity: 'stranger' })).err).toContain(
    'Permission denied',
  );
  const params = {
    path: { workspaceId: owner.workspaceId },
    query: { bot: bot.id, kind: 'sign_in' },
  } as const;
  await expect
    .poll(
      async () => (await dataOf(owner.api.GET('/api/workspaces/{workspaceId}/activity', { params }))).items,
    )
    .toMatchObject([{ outcome: 'refused' }, { outcome: 'succeeded', actor: 'older, from 127.0.0.1' }]);
});

test('a private, weak, repeated or garbled key is refused with the reason', async () => {
  const { addKey } = await botWithSsh();
  const read = (name: string) => readFileSync(local(name), 'utf8');
  const cases = {
    private_key: read('laptop'),
    weak_key: read('weak.pub'),
    key_exists: read('laptop.pub'),
    several_keys: read('older.pub') + read('stranger.pub'),
    invalid_key: 'ssh-ed25519 nonsense',
  };
  for (const [code, text] of Object.entries(cases))
    await expect(addKey(text)).rejects.toMatchObject({ code });
});

type SshBot = Awaited<ReturnType<typeof botWithSsh>>;
const ENDINGS: Record<string, (bot: SshBot, person: Person) => Promise<unknown>> = {
  'the key is removed': ({ params, key }, { api }) =>
    api.DELETE(`${BOT}/ssh/keys/{sshKeyId}`, { params: { path: { ...params.path, sshKeyId: key.id } } }),
  'SSH is switched off': (bot) => bot.setEnabled(false),
  'the bot is paused': ({ params }, { api }) => api.PUT(`${BOT}/pause`, { params, body: { paused: true } }),
  'the bot is deleted': ({ params }, { api }) => api.DELETE(BOT, { params }),
  'the owner is deactivated': async (_, { id }) =>
    (await world.operator()).api.PATCH('/api/admin/people/{userId}', {
      params: { path: { userId: id } },
      body: { deactivated: true },
    }),
};

test.for(Object.keys(ENDINGS))('a session ends, and no other begins, when %s', async (ending) => {
  const person = await world.signUp();
  const bot = await botWithSsh(person);
  const session = bot.start('ssh', ['bot', 'cat']);
  session.stdin.write('before\n');
  await expect.poll(() => session.seen.out).toBe('before\n');
  await ENDINGS[ending](bot, person);
  session.stdin.write('after\n');
  expect(await session.done).toMatchObject({ status: 255, out: 'before\n' });
  expect((await bot.run('scp', ['laptop.pub', 'bot:'])).err).toContain('Permission denied');
});

test('a workspace with too many connections is told so, and its neighbour is not held up', async () => {
  const bot = await botWithSsh(await world.signUp());
  const sessions = [1, 2, 3].map(() => bot.start('ssh', ['bot', 'echo in; cat']));
  await expect.poll(() => sessions.map(({ seen }) => seen.out).join('')).toBe('in\n'.repeat(3));
  expect(await bot.run('ssh', ['bot', 'true'])).toMatchObject({
    status: 255,
    err: expect.stringContaining('at most 3 SSH connections'),
  });
  const neighbour = await botWithSsh(await world.signUp('neighbour'));
  expect(await neighbour.run('ssh', ['bot', 'true'])).toMatchObject({ status: 0 });
  sessions[0].stdin.end();
  await expect.poll(() => bot.run('ssh', ['bot', 'true'])).toMatchObject({ status: 0 });
});

test('another API presents the same host key, which is stored sealed', async () => {
  const { server, params } = await botWithSsh();
  await world.api.stop();
  await world.startApi();
  expect((await dataOf(owner.api.GET(`${BOT}/ssh`, { params }))).server?.hostKey).toBe(server.hostKey);
  expect(JSON.stringify(await world.sql('SELECT * FROM ssh_host_keys'))).not.toContain('PRIVATE KEY');
});
