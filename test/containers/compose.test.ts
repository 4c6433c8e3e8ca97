import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import ssh2 from 'ssh2';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, beforeEach, expect, onTestFailed, test } from 'vitest';
import { dataOf } from '#api-client';
import { createTestCa } from '#test/certificates';
import { startEverything } from '#test/mcp-servers';
import { call, say, ScriptedModel } from '#test/scripted-model';
import { docker, startStack } from './stack.ts';
import { runMainStory } from './story.ts';

const authority = await createTestCa();
const model = await ScriptedModel.start({ apiKey: `model-key-${crypto.randomUUID()}` });
const server = await startEverything({ tls: await authority.issue({ hosts: ['outside'] }) });
const stack = await startStack([model.url, server.url]);
let story: Awaited<ReturnType<typeof runMainStory>>;

beforeAll(() => stack.up());
beforeEach(() => onTestFailed(async () => console.error(await stack.compose('logs', '--tail=40'))));
afterAll(() => Promise.all([stack.close(), model.close(), server.close()]));

test('the main story, across the loss of every container and of the workers’ disks', async () => {
  const setupUrl = /http[^"]+\/setup#[^"]+/.exec(await stack.compose('logs', 'api'))![0];
  const reach = (url: string) => url.replace('127.0.0.1', 'outside');
  async function restart() {
    await stack.compose('down');
    await stack.up();
  }
  story = await runMainStory({ url: stack.url, setupUrl, reach, restart }, model, {
    ...server,
    ca: authority.cert,
  });
});

test('each worker has its own identity, and the API reaches it', async () => {
  const { items } = await dataOf(story.operator.api.GET('/api/admin/workers'));
  const urls = items.filter(({ state }) => state === 'ready').map(({ url }) => `${url}/readyz`);
  expect(new Set(urls).size).toBe(2);
  expect(await stack.compose('exec', '-T', 'api', 'curl', '--silent', ...urls)).toBe('ok\nok\n');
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

test('no service has a capability, and Roost is not root, in its container or in the database', async () => {
  const ids = await stack.containersOf('api', 'worker', 'postgres', 'valkey', 's3', 'https');
  expect(ids).toHaveLength(7);
  for (const id of ids) {
    const status = await docker('exec', id, 'cat', '/proc/1/status');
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
