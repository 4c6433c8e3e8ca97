import { hash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { auth } from '@modelcontextprotocol/client';
import { auth as oldAuth } from '@modelcontextprotocol/sdk/client/auth.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createApi, dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { accessTo, connectClient, makeToken, overStdio, post } from '#test/bridge';
import { button, checkScreen, startBrowser } from '#test/browser';
import { createTestCa } from '#test/certificates';
import { cliFor } from '#test/cli';
import { listen, type Listener } from '#test/mcp-servers';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';
const REDIRECT = 'https://editor.example.com/back';
const VERIFIER = 'v'.repeat(43);
const folder = mkdtempSync(join(tmpdir(), 'roost-bridge-'));
let world: World;
let owner: Person;
let bot: TestBot;
let publisher: Listener;

beforeAll(async () => {
  const ca = await createTestCa();
  writeFileSync(join(folder, 'ca.pem'), ca.cert);
  const document = () => ({
    client_id: `${publisher.origin}/client.json`,
    client_name: 'Published',
    redirect_uris: ['http://localhost/back'],
  });
  publisher = await listen((_, response) => response.end(JSON.stringify(document())), {
    tls: await ca.issue(),
  });
  world = await startWorld({
    workers: 0,
    env: { ROOST_CA_FILE: join(folder, 'ca.pem'), ROOST_PRIVATE_HOSTS: new URL(publisher.origin).host },
  });
  owner = await world.signUp();
  bot = await createBot(owner, { name: 'Scout' });
});
afterAll(async () => {
  await Promise.all([world?.close(), publisher?.close()]);
  rmSync(folder, { recursive: true });
});

const urlOf = ({ id }: TestBot) => `${world.url}/api/mcp/${id}`;
const statusWith = async (token: string | undefined, at = bot) => (await post(urlOf(at), token)).status;
const endpoint = async (name: string, init: RequestInit): Promise<any> =>
  (await fetch(`${world.url}/api/mcp-auth/${name}`, { method: 'POST', ...init })).json();
const form = (name: string, fields: Record<string, string>) =>
  endpoint(name, { body: new URLSearchParams(fields) });
const register = (...redirect_uris: string[]) =>
  endpoint('register', {
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ redirect_uris }),
  });

async function consent(query: string, as = owner) {
  const body = { query, access: accessTo(['messages:read']) };
  return new URL((await dataOf(as.api.POST(`${BOT}/mcp/consent`, { params: bot.params, body }))).redirectTo)
    .searchParams;
}

const requestOf = (client_id: string, more: Record<string, string> = {}) =>
  String(
    new URLSearchParams({
      response_type: 'code',
      client_id,
      redirect_uri: REDIRECT,
      code_challenge: hash('sha256', VERIFIER, 'base64url'),
      code_challenge_method: 'S256',
      resource: urlOf(bot),
      ...more,
    }),
  );

/** The SDK's store of one sign-in, in memory. */
function providerFor(redirectUrl: string) {
  const kept: any = {};
  return {
    kept,
    redirectUrl,
    clientMetadata: { client_name: 'Editor', redirect_uris: [redirectUrl], scope: 'tools' },
    state: () => '1e3',
    clientInformation: () => kept.client,
    saveClientInformation: (client: unknown) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens: unknown) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier: string) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (state: unknown) => void (kept.discovery = state),
    redirectToAuthorization: (url: URL) => void (kept.link = url),
  };
}

test('an owner lets an editor in through the browser, makes a token, and revokes the editor', async () => {
  const browser = await startBrowser(world.url);
  onTestFinished(() => browser.close());
  let returned: URLSearchParams | undefined;
  const editor = await listen((request, response) => {
    returned ??= new URL(request.url!, editor.origin).searchParams;
    response.end('Signed in');
  });
  onTestFinished(() => editor.close());
  const [chosen] = await Promise.all(
    ['Trip', 'Diary'].map((title) =>
      dataOf(owner.api.POST(`${BOT}/conversations`, { params: bot.params, body: { title } })),
    ),
  );
  const provider = providerFor(`${editor.origin}/back`);
  expect(await auth(provider, { serverUrl: urlOf(bot) })).toBe('REDIRECT');

  const page = await browser.signedIn(owner, `/bots/${bot.id}/mcp`);
  await page.goto(provider.kept.link.href);
  await page.getByRole('heading', { name: 'Let Editor use Scout?' }).waitFor();
  await page.getByLabel('Trip').check();
  await page.getByLabel("Use the bot's own tools").check();
  await page.getByText('This gives out the whole bot').waitFor();
  await checkScreen(page, 'mcp-consent');
  await page.getByLabel("Use the bot's own tools").uncheck();
  await button(page, 'Allow').click();
  await page.waitForURL(`${editor.origin}/**`);
  expect(returned?.get('state')).toBe('1e3');
  await auth(provider, {
    serverUrl: urlOf(bot),
    authorizationCode: returned!.get('code')!,
    iss: returned!.get('iss')!,
  });
  const { access_token, scope } = provider.kept.tokens;
  expect(scope).toBe('messages:read');
  const client = await connectClient(2, { url: urlOf(bot), token: access_token });
  expect((await client.json('conversations_list')).conversations).toMatchObject([{ session_key: chosen.id }]);

  await page.goto(`${world.url}/bots/${bot.id}/mcp`);
  await page.getByText(`claude mcp add --transport http scout ${urlOf(bot)}`).waitFor();
  await page.getByText('Read conversations (1 chosen)').waitFor();
  await checkScreen(page, 'mcp-tab');
  await button(page, 'Revoke').click();
  await page
    .getByRole('alertdialog')
    .or(page.getByRole('dialog'))
    .getByRole('button', { name: 'Revoke' })
    .click();
  await page.getByText('No clients yet').waitFor();
  expect(await statusWith(access_token)).toBe(401);

  await button(page, 'New token').click();
  await page.getByLabel('Name', { exact: true }).fill('Build server');
  await page.getByLabel('Which conversations').selectOption('own');
  await button(page, 'Create token').click();
  expect(await statusWith(await page.getByLabel("The client's token").inputValue())).toBe(200);
  await checkScreen(page, 'mcp-token');
});

test('the older SDK signs in and refreshes, and a refresh token that is used again ends the grant', async () => {
  const provider = providerFor(REDIRECT);
  const serverUrl = urlOf(bot);
  await oldAuth(provider, { serverUrl });
  await oldAuth(provider, {
    serverUrl,
    authorizationCode: (await consent(provider.kept.link.search)).get('code')!,
  });
  const first = provider.kept.tokens;
  await world.sql(`UPDATE mcp_secrets SET expires_at = now() WHERE hash = $1`, [
    hash('sha256', first.access_token),
  ]);
  expect([await statusWith(first.access_token), await statusWith(first.refresh_token)]).toEqual([401, 401]);
  expect(await oldAuth(provider, { serverUrl })).toBe('AUTHORIZED');
  expect(await statusWith(provider.kept.tokens.access_token)).toBe(200);

  const again = {
    grant_type: 'refresh_token',
    refresh_token: first.refresh_token,
    client_id: provider.kept.client.client_id,
  };
  expect(await form('token', again)).toHaveProperty('access_token');
  await world.sql(`UPDATE mcp_secrets SET used_at = used_at - interval '1 minute'`);
  expect(await form('token', again)).toMatchObject({ error: 'invalid_grant' });
  expect(await statusWith(provider.kept.tokens.access_token)).toBe(401);
});

test('a code works once, and only with its verifier, client, redirect and resource', async () => {
  const { client_id } = await register(REDIRECT);
  const code = (await consent(requestOf(client_id))).get('code')!;
  const right = {
    grant_type: 'authorization_code',
    code,
    client_id,
    code_verifier: VERIFIER,
    redirect_uri: REDIRECT,
  };
  for (const [wrong, error] of [
    [{ code_verifier: 'w'.repeat(43) }, 'invalid_grant'],
    [{ client_id: (await register(`${REDIRECT}2`)).client_id }, 'invalid_grant'],
    [{ redirect_uri: `${REDIRECT}2` }, 'invalid_grant'],
    [{ resource: urlOf(await createBot(owner)) }, 'invalid_target'],
    [{ grant_type: 'password' }, 'unsupported_grant_type'],
  ] as const)
    expect(await form('token', { ...right, ...wrong })).toMatchObject({ error });
  const { access_token } = await form('token', right);
  expect(await statusWith(access_token)).toBe(200);
  expect(JSON.stringify(await world.sql('SELECT * FROM mcp_secrets')) + world.log()).not.toContain(
    access_token,
  );
  expect(await form('token', right)).toMatchObject({ error: 'invalid_grant' });
  expect(await statusWith(access_token)).toBe(401);
});

test('a faulty request is refused, with no redirect', async () => {
  for (const uri of ['javascript:alert(1)', 'http://editor.example.com/', `${REDIRECT}#part`])
    expect(await register(uri)).toMatchObject({ error: 'invalid_redirect_uri' });
  const { client_id } = await register(REDIRECT);
  for (const [wrong, code] of [
    [{ redirect_uri: `${REDIRECT}/` }, 'invalid_redirect_uri'],
    [{ redirect_uri: 'https://editor.example.com:8443/back' }, 'invalid_redirect_uri'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ resource: `https://other.example.com/api/mcp/${bot.id}` }, 'invalid_target'],
    [{ client_id: `${client_id}x` }, 'invalid_client'],
  ] as const)
    await expect(consent(requestOf(client_id, wrong))).rejects.toMatchObject({ code });
  const stranger = await world.signUp('stranger');
  const preview = stranger.api.GET('/api/me/mcp-consent', {
    params: { query: { query: requestOf(client_id) } },
  });
  await expect(preview).rejects.toMatchObject({ code: 'not_found' });
});

test('a client can be a metadata document, which is fetched through the guard', async () => {
  const loopback = { redirect_uri: 'http://localhost:5151/back' };
  expect((await consent(requestOf(`${publisher.origin}/client.json`, loopback))).get('code')).toBeTruthy();
  await expect(consent(requestOf(`${publisher.origin}/copy.json`, loopback))).rejects.toThrow(
    'its own address',
  );
  let reached = false;
  const unlisted = await listen(() => (reached = true));
  onTestFinished(() => unlisted.close());
  await expect(
    consent(requestOf(`https://127.0.0.1:${unlisted.port}/client.json`, loopback)),
  ).rejects.toThrow('private');
  expect([reached, unlisted.sockets.size]).toEqual([false, 0]);
});

test("a token is useless for another bot and for the API, and the API's for a bot", async () => {
  const { token } = await makeToken(owner, bot, accessTo(['messages:read']));
  expect(await statusWith(token)).toBe(200);
  expect([await statusWith(token, await createBot(owner)), await statusWith(owner.token)]).toEqual([
    401, 401,
  ]);
  await expect(createApi({ baseUrl: world.url, token }).GET('/api/me')).rejects.toMatchObject({
    kind: 'unauthenticated',
  });
  expect((await post(urlOf(bot), undefined)).headers.get('www-authenticate')).toContain('resource_metadata=');
  expect((await post(urlOf(bot), token, undefined, { origin: 'https://other.example.com' })).status).toBe(
    403,
  );

  const params = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  const session = {
    'mcp-session-id': (await post(urlOf(bot), token, { id: 1, method: 'initialize', params })).headers.get(
      'mcp-session-id',
    ),
  };
  const other = await makeToken(owner, bot, accessTo(['messages:read']));
  const statuses = [token, other.token].map(
    async (each) => (await post(urlOf(bot), each, undefined, session)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 404]);
});

test('nobody grants more than they have, and a relay ends with its login', async () => {
  const narrow = await dataOf(
    owner.api.POST('/api/me/tokens', {
      body: { name: 'Reader', scopes: ['account:read', 'bots:read', 'conversations:read'] },
    }),
  );
  const reader = { ...owner, token: narrow.token };
  const refused = await cliFor(world, reader).run(['mcp', 'serve', '--bot', 'Scout', '--tools', 'agent']);
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('lacks the scope') });
  const relayed = await connectClient(1, overStdio(world, reader, ['--bot', 'Scout']));
  expect(await relayed.tools()).toHaveLength(10);
  await owner.api.DELETE('/api/me/tokens/{tokenId}', { params: { path: { tokenId: narrow.id } } });
  await expect(relayed.tools()).rejects.toThrow('revoked');

  const colleague = await world.addColleague(owner);
  const share = { params: { path: { ...bot.params.path, userId: colleague.id } } };
  await owner.api.PUT(`${BOT}/shares/{userId}`, share);
  const [theirs] = [await bot.startChat(colleague), await bot.startChat()];
  expect((await cliFor(world, colleague).run(['mcp', 'serve', '--all-conversations'])).stderr).toContain(
    'shared bot',
  );
  const shared = await connectClient(2, overStdio(world, colleague));
  expect((await shared.json('conversations_list')).conversations).toMatchObject([{ session_key: theirs.id }]);
  await owner.api.DELETE(`${BOT}/shares/{userId}`, share);
  await expect(shared.call('conversations_list')).rejects.toThrow('revoked');
});

test('the CLI makes, lists and revokes a token, and its relay answers a piped script', async () => {
  const cli = cliFor(world, owner);
  const { token } = await cli.json(['mcp', 'clients', 'create', 'Nightly', '--bot', 'Scout', '--tasks']);
  expect((await cli.json(['mcp', 'clients', 'list', '--bot', 'Scout']))[0]).toMatchObject({
    name: 'Nightly',
    access: { scopes: ['messages:read', 'tasks'] },
  });
  expect(await statusWith(token)).toBe(200);
  await cli.run(['mcp', 'clients', 'revoke', 'Nightly', '--bot', 'Scout']);
  expect(await statusWith(token)).toBe(401);

  const search = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'conversations_list', arguments: { search: 'a\u2028b\0' } },
  };
  const { stdout, stderr } = await cli.run(['mcp', 'serve', '--bot', 'Scout', '--verbose'], {
    input: `banner\r\n${JSON.stringify(search)}\r\n`,
  });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { error: { code: -32_700 } },
    { id: 1, result: { content: [{ text: '{"count":0,"conversations":[]}' }] } },
  ]);
  expect(stderr).toContain('> tools/call conversations_list');
});
