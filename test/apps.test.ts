import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { dataOf } from '#api-client';
import { GOOGLE_SCOPES } from '#apps';
import type { Person } from '#test/accounts';
import { addGoogleClient, connectGoogle, connectMail, install, startApps } from '#test/apps';
import { startAuthorizationServer } from '#test/authorization-server';
import { cliFor } from '#test/cli';
import { allowHosts, connect, signIn } from '#test/connections';
import { listen, startMcpServer } from '#test/mcp-servers';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

let apps: Awaited<ReturnType<typeof startApps>>;
let world: World;
let operator: Person;
let owner: Person;
let bot: TestBot;

beforeAll(async () => {
  apps = await startApps();
  world = await startWorld({ env: apps.env });
  [operator, owner] = await Promise.all([world.operator(), world.signUp()]);
  bot = await createBot(owner);
});
afterAll(() => Promise.all([world?.close(), apps?.close()]));

const ENTRY = '/api/workspaces/{workspaceId}/catalog/entry';
const paramsOf = ({ workspaceId }: Person) => ({ path: { workspaceId } });
const textOf = (result: { content: object[] }) => JSON.stringify(result.content);
const catalogOf = (person: Person) =>
  dataOf(person.api.GET('/api/workspaces/{workspaceId}/catalog', { params: paramsOf(person) }));
const needsOf = async (...ids: string[]) => {
  const { items } = await catalogOf(owner);
  return ids.map((id) => items.find((item) => item.id === id)?.needs);
};
const allow = (entryIds: string[] | null) =>
  operator.api.PUT('/api/admin/catalog/allow-list', { body: { entryIds } });

test('each entry says what it needs on this installation', async () => {
  const ids = ['gmail', 'github', 'notion', 'deepwiki', 'figma', 'mail'];
  expect(await needsOf(...ids)).toEqual([
    'operator-setup',
    'key',
    'sign-in',
    'nothing',
    'vendor-approval',
    'key',
  ]);
  await expect(install(owner, { entryId: 'gmail' })).rejects.toMatchObject({ code: 'operator_setup_needed' });

  for (const vendor of ['google', 'github'])
    await operator.api.PUT('/api/admin/catalog/client', {
      body: { vendor, clientId: 'id', clientSecret: 'planted-secret' },
    });
  expect(await needsOf('gmail', 'google-drive', 'github')).toEqual(['sign-in', 'sign-in', 'sign-in']);
  const seen = [
    await dataOf(operator.api.GET('/api/admin/catalog')),
    await world.sql('TABLE operator_clients'),
  ];
  expect(JSON.stringify(seen)).not.toContain('planted-secret');
  // A server at the customer's own address would be sent the secret.
  await expect(
    operator.api.PUT('/api/admin/catalog/client', { body: { vendor: 'n8n', clientId: 'id' } }),
  ).rejects.toMatchObject({ code: 'no_such_vendor' });
});

test("Google is revoked only with an account's last connection on the whole installation", async () => {
  const stranger = await world.signUp('stranger');
  const account = 'work@example.com';
  const gmail = await connectGoogle(world, apps.google, owner, { account });
  const calendar = await connectGoogle(world, apps.google, stranger, { app: 'google-calendar', account });
  expect(gmail).toMatchObject({ status: 'connected', account, catalogEntry: 'gmail' });

  // The label is the owner's to change, and decides nothing.
  await gmail.change({ account: 'someone else' });
  await gmail.remove();
  expect(await calendar.test()).toMatchObject({ status: 'connected' });
  await calendar.remove();
  expect(apps.google.isSignedIn(account)).toBe(false);
  expect(await world.sql('TABLE connection_tokens')).toEqual([]);
});

test('partial scopes give only their tools, an expired token is renewed, and a dead sign-in needs its owner', async () => {
  const { google } = apps;
  onTestFinished(() => google.withhold([]));
  google.withhold(GOOGLE_SCOPES['google-drive'].slice(2));
  const drive = await connectGoogle(world, google, owner, { app: 'google-drive', botIds: [bot.id] });
  expect(drive).toMatchObject({
    status: 'needs_sign_in',
    problem: { message: expect.stringContaining('none of the permissions') },
  });

  google.withhold(['https://www.googleapis.com/auth/drive.file']);
  await signIn(world, owner, drive, (link) => google.approve(link, 'owner@example.com'));
  expect((await drive.tools()).map(({ name }) => name)).toEqual(['search_files', 'read_file']);
  google.expireAccessTokens('owner@example.com');
  expect((await drive.call(bot, 'search_files')).isError).toBeFalsy();

  google.revoke('owner@example.com');
  await drive.call(bot, 'search_files').catch(() => {});
  await expect.poll(async () => (await drive.show()).status).toBe('needs_sign_in');
  await drive.remove();
});

test('mail takes a new password after a wrong one, and asks for servers that it does not know', async () => {
  const mail = { ...apps.mail.settings('owner@example.com'), password: 'not-the-password' };
  const wrong = await install(owner, { entryId: 'mail', mail });
  expect(wrong.problem?.message).toMatch(/password/i);
  await cliFor(world, owner).run(['apps', 'replace-key', 'Mail'], { input: apps.mail.password });
  expect(await wrong.show()).toMatchObject({ status: 'connected' });
  await wrong.remove();
  await expect(
    install(owner, { entryId: 'mail', mail: { address: 'owner@example.com', password: 'x' } }),
  ).rejects.toMatchObject({ code: 'mail_servers_unknown' });
});

test('a web API connects by address and key, and the bot never sees the key', async () => {
  const key = 'key-of-the-service';
  const service = await listen(
    (request, response) => response.end(`${request.method} ${request.url} ${request.headers.authorization}`),
    { token: key },
  );
  onTestFinished(() => service.close());
  const request = {
    entryId: 'web-api',
    name: 'Shop',
    botIds: [bot.id],
    values: { API_URL: `${service.origin}/v1/`, API_KEY: ` ${key}\n`, API_NOTES: 'Orders are at /orders.' },
  };
  await expect(install(owner, request)).rejects.toThrow(/HTTPS|private/);
  await allowHosts(world, owner, service.origin);
  const shop = await install(owner, request);
  onTestFinished(() => shop.remove());

  expect(await shop.tools()).toMatchObject([
    { name: 'read', description: expect.stringContaining('Orders are at') },
    { name: 'write' },
  ]);
  const answer = textOf(await shop.call(bot, 'read', { path: '/orders' }));
  expect(answer).toContain('GET /v1/orders');
  expect(answer).not.toContain(key);
  expect(await shop.call(bot, 'read', { path: '/../admin' })).toMatchObject({ isError: true });

  async function readWith(next: string) {
    await owner.api.PUT('/api/workspaces/{workspaceId}/connections/{connectionId}/app-key', {
      params: shop.params,
      body: { key: next },
    });
    await shop.checked();
    return shop.call(bot, 'read', { path: '/orders' });
  }
  await expect(readWith('outdated')).rejects.toMatchObject({ code: 'sign_in_required' });
  expect(textOf(await readWith(key))).toContain('GET /v1/orders');
});

test("a workspace's own entry imports from Hermes's manifest, and stays in that workspace", async () => {
  const server = await startMcpServer({ token: 'token-of-the-crm' });
  onTestFinished(() => server.close());
  await allowHosts(world, owner, server.url);
  const add = (manifest: string, as = owner) =>
    dataOf(as.api.POST(ENTRY, { params: paramsOf(as), body: { manifest } }));
  const manifest = `\uFEFFmanifest_version: 1\r\nname: crm\r\ndescription: Our customers.\r\ntransport: {type: http, url: "${server.url}"}\r\nauth: {type: api_key, env: [{name: CRM_KEY}]}\r\n`;
  const { id, digest, ...listing } = await add(manifest);
  expect(listing).toMatchObject({
    origin: 'workspace',
    needs: 'key',
    manifest: expect.stringContaining(server.url),
  });

  await expect(install(owner, { entryId: id })).rejects.toMatchObject({ code: 'variable_required' });
  const values = { CRM_KEY: 'Bearer token-of-the-crm' };
  const crm = await install(owner, { entryId: id, digest, values });
  expect(crm).toMatchObject({ name: 'crm', status: 'connected' });
  await crm.remove();

  await add(manifest.replace('Our', 'All our'));
  await expect(install(owner, { entryId: id, digest, values })).rejects.toMatchObject({
    code: 'entry_changed',
  });
  await expect(install(operator, { entryId: id, values })).rejects.toMatchObject({ code: 'no_such_entry' });
  await expect(add(`${manifest}install: {type: git, url: x, ref: y}`)).rejects.toMatchObject({
    code: 'setup_unsupported',
  });
  await expect(add('id: [')).rejects.toMatchObject({ code: 'invalid_manifest' });
});

test.for([
  ['n8n', 'N8N_URL', 'N8N_MCP_TOKEN', '/mcp-server/http'],
  ['home-assistant', 'HOME_ASSISTANT_URL', 'HOME_ASSISTANT_TOKEN', '/api/mcp'],
])('%s installs from its address, however that is pasted', async ([entryId, address, key, path]) => {
  const paths = new Set<string>();
  const server = await startMcpServer({
    token: 'token-of-the-service',
    intercept: (request) => void paths.add(request.url!),
  });
  onTestFinished(() => server.close());
  await allowHosts(world, owner, server.url);
  for (const pasted of [server.origin, ` ${server.origin}/ `, server.origin + path]) {
    const installed = await install(owner, {
      entryId,
      values: { [address]: pasted, [key]: 'token-of-the-service' },
    });
    expect(installed.problem).toBeNull();
    await installed.remove();
  }
  expect([...paths]).toEqual([path]);
});

test("a vendor that registers no clients signs in with the operator's", async () => {
  const client = { clientId: 'operators', clientSecret: 'secret-of-the-operator' };
  const vendor = await startAuthorizationServer({
    registration: false,
    clients: [
      {
        client_id: client.clientId,
        client_secret: client.clientSecret,
        redirect_uris: [`${world.url}/api/oauth/callback`],
      },
    ],
  });
  onTestFinished(() => vendor.close());
  await allowHosts(world, owner, vendor.issuer, vendor.mcpUrl);
  const manifest = JSON.stringify({
    id: 'closed',
    title: 'Closed',
    description: 'It knows its clients.',
    needs: 'operator-setup',
    server: { url: vendor.mcpUrl, auth: 'oauth' },
  });
  const { id } = await dataOf(operator.api.POST('/api/admin/catalog/entry', { body: { manifest } }));
  expect(await needsOf(id)).toEqual(['operator-setup']);
  await operator.api.PUT('/api/admin/catalog/client', { body: { vendor: id, ...client } });
  expect(await needsOf(id)).toEqual(['sign-in']);

  const closed = await install(owner, { entryId: id, botIds: [bot.id] });
  const signedIn = await signIn(world, owner, closed, (link) => vendor.approve(link, 'work'));
  expect(JSON.stringify(signedIn)).not.toContain(client.clientSecret);
  expect(textOf(await closed.call(bot, 'whoami'))).toContain('work');
  await closed.remove();
});

test('the allow-list binds the catalog, custom addresses and what a running bot already has', async () => {
  const server = await startMcpServer();
  onTestFinished(() => server.close());
  await allowHosts(world, owner, server.url);
  const custom = await connect(owner, { name: 'custom', server: { url: server.url }, botIds: [bot.id] });
  const mail = await connectMail(apps.mail, owner, { botIds: [bot.id] });
  expect(textOf(await custom.call(bot, 'echo', { message: 'before' }))).toContain('before');

  await expect(allow(['mial'])).rejects.toMatchObject({ code: 'no_such_entry' });
  await allow(['mail', 'web-api', 'host:*.example.com']);
  onTestFinished(() => allow(null));
  await expect(mail.call(bot, 'list_folders')).rejects.toThrow(/only at listed hosts/);
  await expect(install(owner, { entryId: 'web-api', values: { API_URL: server.url } })).rejects.toMatchObject(
    {
      code: 'not_allowed',
      message: expect.stringContaining(new URL(server.url).hostname),
    },
  );
  await expect(allow(['mail', 'host:not a host'])).rejects.toMatchObject({ code: 'invalid_host' });

  await allow(['mail', `host:${apps.mail.settings('owner@example.com').imap.host.toUpperCase()}`]);
  await expect(custom.call(bot, 'echo', { message: 'after' })).rejects.toThrow(/only listed apps/);
  expect(server.calls).toHaveLength(1);
  expect((await mail.call(bot, 'list_folders')).isError).toBeFalsy();
  expect(await custom.checked()).toMatchObject({ status: 'failed', problem: { code: 'not_allowed' } });
  expect(await catalogOf(owner)).toMatchObject({ confined: true, items: [{ id: 'mail' }] });
  await expect(install(owner, { entryId: 'web-api' })).rejects.toMatchObject({ code: 'not_allowed' });
  await expect(connect(owner, { name: 'other', server: { url: server.url } })).rejects.toMatchObject({
    code: 'not_allowed',
  });

  await allow(null);
  expect(await custom.checked()).toMatchObject({ status: 'connected' });
  await Promise.all([custom.remove(), mail.remove()]);
});

test('the terminal connects an app, and `roost mcp` uses the same catalog', async () => {
  const roost = cliFor(world, owner);
  const { imap, smtp } = apps.mail.settings('owner@example.com');
  const servers = ['--imap', `${imap.host}:${imap.port}`, '--smtp', `${smtp.host}:${smtp.port}`];
  const connectMailWith = (input: string) =>
    roost.run(
      [
        'apps',
        'connect',
        'mail',
        '--address',
        'owner@example.com',
        ...servers,
        '--token-stdin',
        '--bot',
        bot.name,
      ],
      { input },
    );
  expect(await connectMailWith('wrong')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('was not connected'),
  });
  expect((await connectMailWith(apps.mail.password)).stdout).toContain('Connected Mail, with');
  expect(await roost.json(['mcp', 'catalog', 'imap', '--bot', bot.name])).toMatchObject([
    { name: 'mail', installed: true },
  ]);

  await addGoogleClient(world, apps.google);
  const gmail = await roost.json(['mcp', 'install', 'gmail', '--bot', bot.name]);
  expect(gmail).toMatchObject({ catalogEntry: 'gmail', status: 'needs_sign_in', botIds: [bot.id] });
  await roost.run(['apps', 'disconnect', 'gmail']);
  expect(await roost.json(['apps', 'list'])).toMatchObject([{ name: 'Mail', account: 'owner@example.com' }]);
  expect(await cliFor(world, operator).json(['admin', 'apps', 'show'])).toMatchObject({
    directory: { state: 'off' },
  });
});

test('a bot with 500 tools on 20 connections finds the right one, and its prompt holds none of their schemas', async () => {
  const person = await world.signUp();
  const busy = await createBot(person);
  const inputSchema = {
    type: 'object',
    properties: { code: { type: 'string', description: 'SCHEMA-MARK' } },
  };
  const servers = await Promise.all(
    Array.from({ length: 20 }, (_, app) =>
      startMcpServer({
        tools: Array.from({ length: 25 }, (_, tool) => ({
          inputSchema,
          annotations: { readOnlyHint: true },
          ...(app === 13 && tool === 7
            ? { name: 'track_parcel', description: 'Say where a parcel is.', run: () => 'At the depot.' }
            : { name: `report_${app}_${tool}`, description: `Give report ${tool} of department ${app}.` }),
        })),
      }),
    ),
  );
  onTestFinished(() => Promise.all(servers.map((server) => server.close())));
  await allowHosts(world, person, ...servers.map(({ url }) => url));
  await Promise.all(
    servers.map(({ url }, app) => connect(person, { name: `app${app}`, server: { url }, botIds: [busy.id] })),
  );

  world.model.when('Where is my parcel', [
    call('tool_search', { query: 'parcel' }),
    call('tool_call', ({ results }) => ({
      name: /mcp__\w+/.exec(results[0])![0],
      arguments: { code: 'P7' },
    })),
    say(({ results }) => results[1]),
  ]);
  expect((await busy.ask('Where is my parcel?')).reply).toContain('At the depot.');
  expect(servers.flatMap(({ calls }) => calls)).toEqual([
    { name: 'track_parcel', arguments: { code: 'P7' } },
  ]);
  const [first] = world.model.requestsFor('Where is my parcel');
  expect(JSON.stringify(first.body)).not.toContain('SCHEMA-MARK');
  expect(first.tools.length).toBeLessThan(40);
});
