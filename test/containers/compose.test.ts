// One installation, in order. Where the manual gives commands, they are taken from it.
import { once } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import ssh2 from 'ssh2';
import { Agent, fetch } from 'undici';
import { afterAll, beforeEach, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import { createTestCa } from '#test/certificates';
import { startEverything } from '#test/mcp-servers';
import { call, say, ScriptedModel } from '#test/scripted-model';
import { roostUp } from '#test/up';
import { packagePath } from '#toolchain';
import { blocksUnder } from '../support/manual/blocks.ts';
import { startStack } from './stack.ts';
import { runMainStory } from './story.ts';

const authority = await createTestCa();
const model = await ScriptedModel.start({ apiKey: `model-key-${crypto.randomUUID()}` });
const server = await startEverything({ tls: await authority.issue({ hosts: ['outside'] }) });
const stack = await startStack([model.url, server.url]);
let story: Awaited<ReturnType<typeof runMainStory>>;

const reach = (url: string) => url.replace('127.0.0.1', 'outside');
const trusted = { ...server, ca: authority.cert };
const [start] = blocksUnder('operating.md', 'Docker Compose');
const passphrase = { input: 'a long planted passphrase\n' };

beforeEach(() => onTestFailed(async () => console.error(await stack.compose('logs', '--tail=40'))));
afterAll(() => Promise.all([stack.close(), model.close(), server.close()]));

test('the main story with two workers, across the loss of every container and of the workers’ disks', async () => {
  await stack.upWithTwoWorkers();
  const setupUrl = /http[^"]+\/setup#[^"]+/.exec(await stack.shell(start.split('\n')[1]))![0];
  const restart = () => stack.compose('down').then(() => stack.shell(start.split('\n')[0]));
  story = await runMainStory({ url: stack.url, setupUrl, reach, restart }, model, trusted);
});

test('each of three workers takes the bot over, with its history and its connection', async () => {
  const { api } = story.operator;
  const workers = async () =>
    (await dataOf(api.GET('/api/admin/workers'))).items.filter(({ state }) => state !== 'down');
  const drain = (workerId: string, draining: boolean) =>
    api.PATCH('/api/admin/workers/{workerId}', { params: { path: { workerId } }, body: { draining } });
  const holder = async () => (await workers()).find(({ heldBots }) => heldBots > 0)?.id;
  expect(await workers()).toHaveLength(3);

  const holders: string[] = [];
  for (;;) {
    // A worker reports its bots only with its next heartbeat.
    await expect.poll(holder).toBeDefined();
    const id = (await holder())!;
    if (holders.push(id) === 3) break;
    await drain(id, true);
    await expect.poll(holder).not.toBe(id);
    await story.goOn();
  }
  expect(new Set(holders)).toEqual(new Set((await workers()).map(({ id }) => id)));
  for (const id of holders) await drain(id, false);
});

test('under the seccomp profile, bots fork and use their programs and browser, with nothing to install', async () => {
  const programs = [
    'git init -q notes && git -C notes status --short',
    'python -m venv env && uv --version && npm --version && rg --version && ps && tar -czf a.tgz notes',
    `sqlite3 a.db 'create table a (b)' && echo ran $((6 * 7))`,
  ];
  model.when('use everything', [
    call('terminal', { command: programs.join(' && ') }),
    call('execute_code', { code: 'print("coded", 6 * 7)' }),
    call('browser_navigate', { url: 'about:blank' }),
    call('browser_console', { expression: '"browsed " + 6 * 7' }),
    say('Done.'),
  ]);
  await story.bot.ask('Please use everything');
  const results = model.requestsFor('use everything').at(-1)!.results.join('\n');
  for (const verb of ['ran', 'coded', 'browsed']) expect(results).toContain(`${verb} 42`);

  const log = await stack.compose('logs', 'api', 'worker');
  expect(log).toContain('"startedBy":"fork"');
  expect(log).not.toMatch(/"startedBy":"cold"|Installing/);
});

test("SSH's port leads to the bot's shell", async () => {
  const { operator, bot } = story;
  const route = '/api/workspaces/{workspaceId}/bots/{botId}/ssh';
  const key = ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 });
  await operator.api.POST(`${route}/keys`, { params: bot.params, body: { publicKey: key.public } });
  await operator.api.PATCH(route, { params: bot.params, body: { enabled: true } });
  const { host, port, user } = (await dataOf(operator.api.GET(route, { params: bot.params }))).server!;

  const client = new ssh2.Client().connect({ host, port, username: user, privateKey: key.private });
  await once(client, 'ready');
  const output = await new Promise((resolve, reject) =>
    client.exec('hostname', (error, stream) => (error ? reject(error) : resolve(text(stream)))),
  );
  client.end();
  expect(output).toBe('sandbox\n');
});

test('HTTPS is served with a certificate that nobody had to supply', async () => {
  const ca = await stack.compose('exec', '-T', 'https', 'cat', '/data/caddy/pki/authorities/local/root.crt');
  const dispatcher = new Agent({ connect: { ca } });
  expect((await fetch(`https://localhost:${stack.ports.https}/readyz`, { dispatcher })).status).toBe(200);
  await dispatcher.destroy();
});

test("a domain in `.env` is the public address, and Caddy's headers are believed", async () => {
  const [settings] = blocksUnder('operating.md', 'HTTPS');
  await writeFile(join(stack.folder, 'domain.env'), settings);
  const config = await stack.compose(
    '--file=docker-compose.yml',
    '--env-file=domain.env',
    'config',
    '--format=json',
  );
  const { api, https } = JSON.parse(config).services;
  expect(api.environment).toMatchObject({
    ROOST_PUBLIC_URL: `https://${https.environment.ROOST_DOMAIN}`,
    ROOST_TRUSTED_PROXIES: 'uniquelocal',
  });
});

test('no service has a capability, and Roost is not root, in its container or in the database', async () => {
  const ids = await stack.containersOf('api', 'worker', 'postgres', 'valkey', 's3', 'https');
  expect(ids).toHaveLength(8);
  for (const id of ids) {
    const status = await stack.run('docker', ['exec', id, 'cat', '/proc/1/status']);
    expect(status).toMatch(/^CapBnd:\s+0+$[^]*^NoNewPrivs:\s+1$[^]*^Seccomp:\s+2$/m);
  }
  expect(await stack.compose('exec', '-T', 'worker', 'id', '-u')).toBe('1000\n');
  const role =
    "SELECT rolname, rolsuper, rolbypassrls FROM pg_roles JOIN pg_database ON datdba = pg_roles.oid WHERE datname = 'roost'";
  expect(await stack.compose('exec', '-T', 'postgres', 'psql', '-Atc', role)).toBe('roost|f|f\n');
});

test("the operator's commands find the generated settings", async () => {
  const link = await stack.compose(
    'exec',
    '-T',
    'api',
    'roost',
    'admin',
    'reset-link',
    '--local',
    story.operator.email,
  );
  expect(link).toContain(`${stack.url}/reset-password#`);
});

test('the master key is rotated while everything runs', async () => {
  const file = '/secrets/roost/keys.json';
  const keys = async () => JSON.parse(await stack.compose('exec', '-T', 'api', 'cat', file));
  const before = await keys();
  await story.bot.sleep();
  const [rotate] = blocksUnder('backups.md', 'Rotating the master key').slice(-1);
  expect(await stack.shell(rotate)).toMatch(/Resealed [1-9]/);
  expect(await keys()).toMatchObject({ oldMasterKeys: [before.masterKey] });

  // Without the old key, the rest works only if everything was resealed and every container has the new one.
  const input = JSON.stringify({ ...(await keys()), oldMasterKeys: [] });
  const replace = `cat >${file}.new && mv ${file}.new ${file}`;
  await stack.shell(`docker compose run --rm -T --no-deps --entrypoint=sh admin -c '${replace}'`, { input });
  await story.goOn();
});

test('a backup is restored where no container or volume is left', async () => {
  const [backUp, restore] = blocksUnder('backups.md', 'With Compose');
  await story.bot.sleep();
  await story.goOnAfter(async () => {
    await stack.shell(backUp, passphrase);
    await stack.compose('down', '--volumes', '--timeout=0');
    await stack.shell(restore, passphrase);
  });
});

test('an installation moves from `npm start` to Compose', async () => {
  await stack.compose('down', '--volumes', '--timeout=0');
  await rm(join(stack.folder, 'roost.backup'), { force: true });
  const preload = `--import=${packagePath('test/containers/outside-is-here.mjs')}`;
  const local = await roostUp(stack.folder, stack.ports.api, { NODE_OPTIONS: preload, ROOST_SSH_PORT: '0' });
  onTestFinished(() => local.interrupt().then(() => {}));
  const [move] = blocksUnder('backups.md', 'Moving from `npm start` to Compose');
  async function restart() {
    await local.interrupt();
    await stack.shell(move, { ...passphrase, env: { ROOST_DATA_DIR: join(stack.folder, 'data') } });
  }
  await runMainStory({ url: stack.url, setupUrl: local.setupUrl!, reach, restart }, model, trusted);
});
