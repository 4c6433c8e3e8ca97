import { readFileSync } from 'node:fs';
import { glob } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Person } from '#test/accounts';
import { createTestCa } from '#test/certificates';
import { allowHosts, connect, grant, grantsOf } from '#test/connections';
import { echoTool, startEverything, startMcpServer, type TestServerOptions } from '#test/mcp-servers';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';
import { scriptingStories } from './connections-scripting-stories.ts';

const [world, everything] = await Promise.all([startWorld(), startEverything()]);
afterAll(() => Promise.all([world.close(), everything.close()]));
const owner = await world.signUp();
await allowHosts(world, owner, everything.url);
const { url, token, ca } = everything;

async function serve(options: TestServerOptions = {}, person: Person = owner) {
  const server = await startMcpServer(options);
  onTestFinished(() => server.close());
  await allowHosts(world, person, server.url);
  return server;
}

/** A call of the connection `app` from the bot's shell, past Hermes's own list of tools. */
function raw(name: string) {
  const body = JSON.stringify({ id: 1, method: 'tools/call', params: { name } });
  const request = `POST /mcp/app HTTP/1.0\\r\\ncontent-length: ${body.length}\\r\\n\\r\\n${body}`;
  return call('terminal', { command: `printf '${request}' | socat -t 30 - TCP:127.0.0.1:8700,shut-none` });
}

describe('connecting', () => {
  test.each([
    ['token', { url, ca, token: 'not-the-token' }, 'sign-in', /401/],
    ['certificate', { url, token }, 'tls', /CA bundle/],
    ['address', { url: `${everything.origin}/elsewhere`, ca, token }, expect.any(String), /404/],
  ])('a wrong %s fails at its step, with the cause and a fix', async (_, server, name, words) => {
    const { status, problem, check } = await connect(owner, { name: 'wrong', server });
    expect(status).toBe('failed');
    expect(check.steps.at(-1)).toMatchObject({ name, status: 'failed', fix: expect.stringMatching(/\w/) });
    expect(`${problem!.message} ${problem!.fix}`).toMatch(words);
  });

  test("a private address is refused, although another workspace's list has it", async () => {
    await expect(
      connect(await world.signUp('stranger'), { name: 'inside', server: { url, token, ca } }),
    ).rejects.toMatchObject({ code: 'private_address' });
  });

  test('SSE is detected, and a client certificate opens a mutual-TLS server', async () => {
    expect(
      await connect(owner, { name: 'older', server: { url: everything.sseUrl, token, ca } }),
    ).toMatchObject({ status: 'connected', transport: 'sse' });
    const authority = await createTestCa();
    const [own, client] = [await authority.issue(), await authority.issue()];
    const server = await serve({ tls: { ...own, ca: authority.cert } });
    const mutual = await connect(owner, { name: 'mutual', server: { url: server.url, ca: authority.cert } });
    expect(mutual.status).toBe('failed');
    expect((await mutual.change({ server: { clientCert: client.cert, clientKey: client.key } })).status).toBe(
      'connected',
    );
  });

  test('no secret is shown again, or follows the connection to a new address', async () => {
    const [first, second] = [await serve(), await serve()];
    const server = {
      url: `${first.url}/planted-4711-in-the-path?key=planted-query`,
      token: 'planted-token',
      headers: { 'X-Team': 'planted-header' },
    };
    const moving = await connect(owner, { name: 'moving', server });
    expect(moving.status).toBe('connected');
    expect(JSON.stringify([moving, await world.sql('SELECT * FROM connections')])).not.toContain('planted');
    await moving.change({ server: { url: second.url } });
    expect(second.requests).not.toEqual([]);
    expect(JSON.stringify(second.requests)).not.toContain('planted');
  });

  test("a command's arguments and variables do not follow it to another program", async () => {
    const server = {
      command: 'false',
      args: ['--key', 'planted-argument'],
      env: { REGION: 'planted-variable' },
    };
    const changed = await (
      await connect(owner, { name: 'program', server })
    ).change({ server: { command: 'true' } });
    expect(changed).toMatchObject({ address: 'true', holds: [] });
  });

  test('a test whose job was lost is queued again', async () => {
    const lost = await connect(owner, { name: 'lost', server: { url, token, ca } });
    await world.sql(
      "UPDATE connections SET check_state = 'queued', check_steps = '[]', check_id = gen_random_uuid(), checked_at = now() - interval '1 hour' WHERE id = $1",
      [lost.id],
    );
    expect((await lost.checked()).check.steps.at(-1)).toMatchObject({ name: 'tools' });
  });

  test("a pasted block gets only the values that are supplied, never the server's own", async () => {
    const entries = {
      pasted: {
        url,
        headers: { Authorization: 'Bearer ${ROOST_MASTER_KEY}' },
        ssl_verify: '/etc/ssl/ca.pem',
      },
      unsafe: { url, ssl_verify: false },
      boxed: { command: 'docker' },
    };
    const text = JSON.stringify({ mcpServers: entries });
    const params = { path: { workspaceId: owner.workspaceId } };
    const preview = await owner.api.POST('/api/workspaces/{workspaceId}/connections/preview', {
      params,
      body: { text },
    });
    expect(preview.data!.items).toMatchObject([
      { problem: null, variables: ['ROOST_MASTER_KEY'], files: [{ path: '/etc/ssl/ca.pem' }] },
      { problem: { code: 'verification_required' } },
      { problem: { code: 'command_not_possible' } },
    ]);
    const add = (more) =>
      owner.api.POST('/api/workspaces/{workspaceId}/connections/import', {
        params,
        body: { text, names: ['pasted'], ...more },
      });
    await expect(add({})).rejects.toThrow(/ca.pem.*is missing/);
    await expect(add({ files: { '/etc/ssl/ca.pem': ca } })).rejects.toMatchObject({
      code: 'variable_missing',
    });
    await expect(add({ names: ['unsafe'] })).rejects.toThrow(/cannot be switched off/);
  });
});

describe('granting', () => {
  test("names are unique among a bot's grants, also after sanitising", async () => {
    const bot = await createBot(owner);
    const add = (name: string) => connect(owner, { name, server: { url, token, ca }, botIds: [bot.id] });
    await add('my-app');
    await expect(add('My.App')).rejects.toMatchObject({ code: 'name_taken' });
    await expect((await add('other')).change({ name: 'my app' })).rejects.toMatchObject({
      code: 'name_taken',
    });
    await expect(add('Roost')).rejects.toMatchObject({ code: 'name_reserved' });
  });

  test("a colleague's grant needs a shared bot, and ends with the sharing or the membership", async () => {
    const [bot, colleague] = [await createBot(owner), await world.addColleague(owner)];
    const theirs = { name: 'theirs', server: { url, token, ca }, botIds: [bot.id] };
    await expect(connect(colleague, theirs)).rejects.toMatchObject({ code: 'not_found' });
    const share = '/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}';
    const params = { path: { ...bot.params.path, userId: colleague.id } };
    await owner.api.PUT(share, { params });
    const connection = await connect(colleague, theirs);
    expect(await grantsOf(owner, bot)).toMatchObject([{ name: 'theirs', mine: false }]);
    await owner.api.DELETE(share, { params });
    expect(await grantsOf(owner, bot)).toEqual([]);
    await owner.api.PUT(share, { params });
    await grant(colleague, connection, bot);
    await owner.api.DELETE('/api/workspaces/{workspaceId}/members/{userId}', { params });
    expect(await grantsOf(owner, bot)).toEqual([]);
  });

  test('switching a connection or its grant off stops an open session at once', async () => {
    const [bot, server] = [await createBot(owner), await serve()];
    const app = await connect(owner, { name: 'app', server: { url: server.url }, botIds: [bot.id] });
    const refused = () => expect(app.call(bot, 'echo')).rejects.toMatchObject({ code: 'not_found' });
    await app.call(bot, 'echo');
    await grant(owner, app, bot, { enabled: false });
    await refused();
    await grant(owner, app, bot, { enabled: true });
    await app.call(bot, 'echo');
    await app.change({ enabled: false });
    await refused();
    expect(server.calls).toHaveLength(2);
    await expect.poll(() => server.streams.size).toBe(0);
  });

  test('two workspaces with one name and address each act with their own key', async () => {
    const server = await serve({
      tools: [{ ...echoTool, run: (_, { request }) => request.headers.authorization!.slice(-1) }],
    });
    const other = await world.signUp('neighbour');
    await allowHosts(world, other, server.url);
    const keys = await Promise.all(
      [owner, other].map(async (person, index) => {
        const bot = await createBot(person);
        const social = await connect(person, {
          name: 'social',
          server: { url: server.url, token: `key-${index}` },
          botIds: [bot.id],
        });
        return (await social.call(bot, 'echo')).content[0]!.text;
      }),
    );
    expect(keys).toEqual(['0', '1']);
  });
});

describe('with Hermes', () => {
  test('a bot uses server-everything, and the token is nowhere that it or a log can show', async () => {
    const bot = await createBot(owner);
    await connect(owner, {
      name: 'every-thing',
      server: { url, token, ca },
      trusted: true,
      botIds: [bot.id],
    });
    const search = 'env; cat /proc/*/environ ~/.hermes/config.yaml ~/.hermes/.env';
    world.model.when('sum-it', [
      call('mcp__every_thing__get_sum', { a: 2, b: 3 }),
      call('terminal', { command: search }),
      say('Done.'),
    ]);
    const run = await bot.ask('sum-it');
    expect(run.tools[0]).toMatchObject({
      name: 'get-sum',
      state: 'succeeded',
      output: expect.stringContaining('5'),
    });

    const seen = JSON.stringify(world.model.requestsFor('sum-it'));
    expect(seen).toContain('/mcp/every_thing');
    const places = [seen, world.log()];
    for await (const file of glob(['**/*', '**/.*/**/*', '**/.*/**/.*'], {
      cwd: world.folder,
      withFileTypes: true,
    })) {
      if (file.isFile()) places.push(readFileSync(join(file.parentPath, file.name), 'latin1'));
    }
    const valkey = new Redis(world.env.ROOST_VALKEY_URL!);
    const monitor = await valkey.monitor();
    const commands: string[] = [];
    monitor.on('monitor', (_, words) => commands.push(words.join(' ')));
    await connect(owner, { name: 'watched', server: { url, token, ca } });
    await expect.poll(() => commands.join()).toContain('connection.check');
    for (const client of [monitor, valkey]) client.disconnect();
    expect([...places, ...commands].filter((text) => text.includes(token))).toEqual([]);
  });

  test('changes reach an open conversation, and a removal binds in the middle of a run', async () => {
    const bot = await createBot(owner);
    const server = await serve();
    const chat = await bot.startChat();
    const app = await connect(owner, {
      name: 'app',
      server: { url: server.url },
      trusted: true,
      botIds: [bot.id],
    });
    world.model.when('first-call', [call('mcp__app__echo', { message: 'one' }), say('Done.')]);
    expect((await chat.ask('first-call')).tools).toMatchObject([{ output: 'one' }]);

    await expect.poll(() => server.streams.size).toBeGreaterThan(0);
    server.setTools([
      echoTool,
      { ...echoTool, name: 'added' },
      { name: 'leave', run: () => app.remove().then(String) },
    ]);
    await expect.poll(async () => (await app.show()).toolCount).toBe(3);
    await app.change({ options: { tools: { exclude: ['echo'] } } });
    const silent = await serve({ tools: [{ name: 'slow', run: () => new Promise(() => {}) }] });
    await connect(owner, {
      name: 'silent',
      server: { url: silent.url },
      options: { timeoutSeconds: 0.2 },
      trusted: true,
      botIds: [bot.id],
    });
    world.model.when('second-call', [
      call('mcp__app__added', { message: 'two' }),
      call('mcp__silent__slow', {}),
      raw('echo'),
      call('mcp__app__leave', {}),
      raw('added'),
      say('Done.'),
    ]);
    expect((await chat.ask('second-call')).tools).toMatchObject([
      { name: 'added', state: 'succeeded', output: 'two' },
      { name: 'slow', state: 'unknown', errorCode: 'call_timeout' },
      { output: expect.stringContaining('That tool was not found') },
      { name: 'leave' },
      { output: expect.stringContaining('That connection was not found') },
    ]);
    expect(server.calls.map(({ name }) => name)).toEqual(['echo', 'added', 'leave']);
    const refused = "SELECT name FROM activity WHERE bot_id = $1 AND outcome = 'refused' ORDER BY id";
    await expect
      .poll(() => world.sql(refused, [bot.id]))
      .toEqual([{ name: 'app: echo' }, { name: 'app: added' }]);
  });

  test('three errors in a row leave a connection usable, and a long result can be read on', async () => {
    const bot = await createBot(owner);
    const failing = {
      ...echoTool,
      name: 'failing',
      run: () => ({ content: [{ type: 'text', text: 'No.' }], isError: true }),
    };
    const server = await serve({
      tools: [failing, { ...echoTool, run: () => `${'word '.repeat(10_000)}the end` }],
    });
    await connect(owner, { name: 'app', server: { url: server.url }, botIds: [bot.id] });
    const errors = ['a', 'b', 'c'].map((message) => call('mcp__app__failing', { message }));
    world.model.when('keep-going', [...errors, call('mcp__app__echo', {}), say('Done.')]);
    expect((await bot.ask('keep-going')).tools.map(({ state }) => state)).toEqual([
      'failed',
      'failed',
      'failed',
      'succeeded',
    ]);

    const [, id] = /read_result with [^\w]*id[^\w]*([\w-]{36})/.exec(
      JSON.stringify(world.model.requestsFor('keep-going')),
    )!;
    world.model.when('read-on', [call('mcp__roost__read_result', { id, offset: 50_000 }), say('Done.')]);
    expect((await bot.ask('read-on')).tools).toMatchObject([{ output: 'the end' }]);
  });

  test('a missing server is reported in the run, and /reload-mcp brings it back', async () => {
    const bot = await createBot(owner);
    const server = await serve();
    await server.close();
    await connect(owner, { name: 'away', server: { url: server.url }, botIds: [bot.id] });
    world.model.when('anything-new', [say('No.')]);
    const chat = await bot.startChat();
    expect((await chat.ask('anything-new')).parts[0]).toMatchObject({
      type: 'notice',
      text: expect.stringContaining('away has failed'),
    });
    await server.reopen();
    expect((await chat.ask('/reload-mcp')).reply).toContain('away: 1 tool');
  });
});

scriptingStories(world, everything);
