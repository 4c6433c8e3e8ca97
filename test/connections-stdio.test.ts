import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { reviewedTools } from '#catalog-data';
import { install } from '#test/apps';
import { createTestCa } from '#test/certificates';
import { cliFor } from '#test/cli';
import { createDatabase } from '#test/cluster';
import { allowHosts, connect, grant } from '#test/connections';
import { listen, startMcpServer } from '#test/mcp-servers';
import { startNpmRegistry } from '#test/npm-registry';
import { startPythonIndex } from '#test/python-index';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';
import { ensureCertutil, ensureChromium } from '#toolchain';

const FILESYSTEM = '@modelcontextprotocol/server-filesystem';
const POSTGRES_SERVER = join(import.meta.dirname, 'support/postgres-mcp-server.mjs');
const LISTER = `import json, os, sys
def main():
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "lister", "version": "1"}},
        "tools/list": {"tools": [{"name": "variables", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": " ".join(os.environ)}]},
    }
    for message in map(json.loads, sys.stdin):
        result = results.get(message["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}), flush=True)
`;
const registry = await startNpmRegistry(
  {
    [FILESYSTEM]: `node_modules/${FILESYSTEM}/dist/index.js`,
    'postgres-mcp': POSTGRES_SERVER,
  },
  /server-filesystem@([\d.]+)/.exec(JSON.stringify(reviewedTools()))![1],
);
const index = await startPythonIndex('lister', LISTER);
const authority = await createTestCa();
const caFolder = mkdtempSync(join(tmpdir(), 'roost-authority-'));
writeFileSync(join(caFolder, 'ca.pem'), authority.cert);
await ensureCertutil(console.error);
const settings = {
  NPM_CONFIG_REGISTRY: registry.origin,
  UV_DEFAULT_INDEX: index.origin,
  ROOST_CA_FILE: join(caFolder, 'ca.pem'),
  ROOST_CHROMIUM: process.env.ROOST_CHROMIUM ?? (await ensureChromium(console.error)),
};
const [world, database] = await Promise.all([startWorld({ env: settings }), createDatabase()]);
afterAll(() => rmSync(caFolder, { recursive: true }));
afterAll(() => Promise.all([world.close(), registry.close(), index.close(), database.drop()]));
await database.admin.query("CREATE TABLE birds AS SELECT 'wren' AS name; GRANT SELECT ON birds TO PUBLIC");
const owner = await world.signUp();
const bot = await createBot(owner);
const textOf = (result) => result.content.map((block) => block.text).join('\n');

test("the catalog's Filesystem installs with no questions, on the bot's working folder", async () => {
  const files = await install(owner, { entryId: 'filesystem', botIds: [bot.id] });
  const note = { path: '/home/bot/work/from-catalog.txt', content: 'installed' };
  expect(textOf(await files.call(bot, 'write_file', note))).toContain('Successfully wrote');
  await files.remove();
});

test("server-filesystem comes by npx, and reaches the bot's folder only when that is granted", async () => {
  const server = {
    command: 'npx',
    args: ['-y', FILESYSTEM, '/home/bot/work', '/home/server'],
    env: { API_KEY: 'stdio-secret-4711' },
  };
  const files = await connect(owner, { name: 'files', server, trusted: true, botIds: [bot.id] });
  expect(files).toMatchObject({ problem: null, address: `npx ${FILESYSTEM} …` });
  const note = { path: '/home/bot/work/note.txt', content: 'from the server' };
  expect(textOf(await files.call(bot, 'write_file', note))).toContain('read-only');
  await files.call(bot, 'write_file', { path: '/home/server/kept.txt', content: 'lasting' });

  await grant(owner, files, bot, { workingFolder: true });
  const look = 'cat note.txt; ls /home/server; grep -ls stdio-secret-47[1]1 /proc/*/environ';
  world.model.when('write-note', [
    call('mcp__files__write_file', note),
    call('terminal', { command: look }),
    say('Done.'),
  ]);
  const { tools } = await bot.ask('write-note');
  expect(tools).toMatchObject([
    { state: 'succeeded' },
    { output: expect.stringMatching(/from the server.*No such file/s) },
  ]);
  expect(tools[1]!.output).not.toContain('/environ');
  expect(textOf(await files.call(bot, 'read_text_file', { path: '/home/server/kept.txt' }))).toContain(
    'lasting',
  );

  const folder = join(world.workerFolder(0), 'servers', files.id);
  expect(existsSync(folder)).toBe(true);
  await files.remove();
  await expect.poll(() => existsSync(folder)).toBe(false);
});

test('a stdio server queries Postgres through a forward, which the guard checks', async () => {
  const { host } = new URL(database.url);
  const server = {
    command: 'npx',
    args: ['postgres-mcp'],
    env: { DATABASE_URL: database.url },
    forwards: [host],
  };
  const postgres = await connect(owner, { name: 'pg', server, trusted: true, botIds: [bot.id] });
  expect(postgres.problem).toMatchObject({ code: 'private_address' });

  await allowHosts(world, owner, host);
  expect((await postgres.test()).problem).toBeNull();
  world.model.when('ask-birds', [call('mcp__pg__query', { sql: 'SELECT name FROM birds' }), say('Done.')]);
  expect((await bot.ask('ask-birds')).tools).toMatchObject([
    { state: 'succeeded', output: '[{"name":"wren"}]' },
  ]);
});

test('the same server queries Postgres from a local Hermes folder', async () => {
  const cli = cliFor(world);
  const env = { DATABASE_URL: database.url };
  const add = [
    'mcp',
    'add',
    'pg',
    '--yes',
    '--env',
    'DATABASE_URL=${DATABASE_URL}',
    '--command',
    process.execPath,
    '--args',
    POSTGRES_SERVER,
  ];
  expect(await cli.run(add, { env })).toMatchObject({ code: 0 });
  expect(
    textOf(await cli.json(['mcp', 'call', 'pg', 'query', '{"sql":"SELECT name FROM birds"}'], { env })),
  ).toBe('[{"name":"wren"}]');
});

test("a uvx server gets its own variables, and none of the worker's", async () => {
  const server = { command: 'uvx', args: ['lister'], env: { REGION: 'north' } };
  const lister = await connect(owner, { name: 'lister', server, botIds: [bot.id] });
  expect(lister.problem).toBeNull();
  const names = textOf(await lister.call(bot, 'variables'));
  expect(names).toContain('REGION');
  expect(names).not.toContain('ROOST_');
});

test("a server with the bot's folder obeys the bot's network rules", async () => {
  const [site, closed] = await Promise.all([startMcpServer(), createBot(owner)]);
  onTestFinished(() => site.close());
  // Not 127.0.0.1, which is the package indexes' host here.
  const address = site.url.replace('127.0.0.1', 'localhost');
  await allowHosts(world, owner, address);
  const fetcher = `${LISTER.replace('" ".join(os.environ)', 'visit()')}
import http.client
def visit():
    proxy = http.client.HTTPConnection("127.0.0.1", 8700)
    proxy.request("GET", "${address}")
    return str(proxy.getresponse().getheader('x-roost-error'))
main()`;
  const server = { command: 'python', args: ['-c', fetcher] };
  const app = await connect(owner, { name: 'fetcher', server });
  await grant(owner, app, closed, { workingFolder: true });
  const visit = async () => textOf(await app.call(closed, 'variables'));
  const change = (body) =>
    owner.api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}/network', { params: closed.params, body });

  // Its arguments could hold a key, so by default the bot is guarded from here on.
  expect(await visit()).toBe('host_refused');
  const logged = () =>
    world.sql("SELECT name, outcome FROM activity WHERE bot_id = $1 AND kind = 'host'", [closed.id]);
  await expect.poll(logged).toContainEqual({ name: 'localhost', outcome: 'refused' });
  await change({ mode: 'open' });
  await expect.poll(visit).toBe('None');
  await change({ mode: 'none' });
  await expect.poll(visit).toBe('host_refused');
});

test('a command that cannot work is refused or fails with the reason', async () => {
  await expect(
    connect(owner, { name: 'box', server: { command: 'docker', args: ['run', 'x'] } }),
  ).rejects.toMatchObject({
    message: 'docker cannot run here: a sandbox cannot start containers.',
  });
  const missing = await connect(owner, { name: 'missing', server: { command: 'no-such-program' } });
  expect(JSON.stringify(missing.check.steps.at(-1))).toMatch(/no-such-program: not found/);
});

test("the browser that Playwright's server is given trusts the operator's authority", async () => {
  const site = await listen((_, response) => response.end('Company handbook'), {
    tls: await authority.issue(),
  });
  onTestFinished(() => site.close());
  await allowHosts(world, owner, site.origin);
  const open = `"$PLAYWRIGHT_MCP_EXECUTABLE_PATH" --headless --no-sandbox --disable-background-networking \
    --proxy-server="$PLAYWRIGHT_MCP_PROXY_SERVER" "--proxy-bypass-list=<-loopback>" --dump-dom ${site.origin} </dev/null`;
  const code = `${LISTER.replace('" ".join(os.environ)', 'os.popen(os.environ["OPEN"]).read()')}main()`;
  const server = { command: 'python', args: ['-c', code], env: { OPEN: open } };
  const browser = await connect(owner, { name: 'pages', server, botIds: [bot.id] });
  expect(textOf(await browser.call(bot, 'variables'))).toContain('Company handbook');
});
