// Roost inside a company: single sign-on, a model and a connection, all behind a proxy with its own CA.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createApi, dataOf } from '#api-client';
import { SSO_CALLBACK_PATH } from '#contracts/sso';
import { type Person, setUpOperator, signUp } from '#test/accounts';
import { createBot } from '#test/chat';
import { cliFor } from '#test/cli';
import { startCluster } from '#test/cluster';
import { startCompanyProxy, startIdentityProvider } from '#test/company-network';
import { connect, grant } from '#test/connections';
import { registryRecord, startRegistry } from '#test/mcp-registry';
import { startMcpServer } from '#test/mcp-servers';
import { call, say, ScriptedModel } from '#test/scripted-model';
import { adminCommandStories } from './admin-command-stories.ts';

const ISSUER = 'https://login.example.com';
const [model, server, provider, registry] = await Promise.all([
  ScriptedModel.start(),
  startMcpServer(),
  startIdentityProvider(ISSUER),
  startRegistry([
    registryRecord('org.example/notes'),
    registryRecord('org.example/unusable', { remotes: [] }),
  ]),
]);
const proxy = await startCompanyProxy({
  'model.example.com': model.url,
  'notes.example.com': server.url,
  'login.example.com': provider.origin,
});
let cluster: Awaited<ReturnType<typeof startCluster>>;
let operator: Person;

beforeAll(async () => {
  cluster = await startCluster({
    expectsErrors: true,
    env: {
      ...proxy.env,
      ROOST_MODEL_URL: 'https://model.example.com/v1',
      ROOST_MODEL: model.name,
      ROOST_REGISTRY_URL: registry.url,
    },
  });
  operator = await setUpOperator(cluster);
  provider.register(cluster.url + SSO_CALLBACK_PATH);
  const flags = [
    '--issuer',
    ISSUER,
    '--client-id',
    'roost',
    '--secret-stdin',
    '--join',
    operator.workspaceId,
  ];
  await cliFor(cluster, operator).json(['admin', 'sso', 'add', '@Example.com', ...flags], {
    input: provider.client.client_secret,
  });
});
afterAll(async () => {
  await cluster?.close();
  await Promise.all([model.close(), server.close(), provider.close(), registry.close()]);
  proxy.close();
});

function newBrowser() {
  const cookies = new Map<string, string>();
  function withCookies(request: Request) {
    request.headers.set('cookie', [...cookies.values()].join('; '));
    return request;
  }
  function keepCookies(reply: Response) {
    for (const cookie of reply.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    return reply;
  }
  const api = createApi({ baseUrl: cluster.url, headers: { 'x-roost-client': 'test' } });
  api.use({
    onRequest: ({ request }) => withCookies(request),
    onResponse: ({ response }) => keepCookies(response),
  });
  const begin = () => dataOf(api.POST('/api/auth/sso', { body: { email: 'anyone@example.com' } }));
  const visit = async (url: URL) =>
    keepCookies(await fetch(withCookies(new Request(url)), { redirect: 'manual' })).headers.get('location');
  return {
    api,
    begin,
    visit,
    me: () => dataOf(api.GET('/api/me')),
    /** Gives the page that it ends on. */
    signOn: async (claims?, beginning = begin()) =>
      visit(await provider.signOn((await beginning).url, claims)),
  };
}

const verified = (sub: string, email = `${sub}@example.com`) => ({
  sub,
  email,
  email_verified: true,
  name: sub,
});

test("a bot's model and its connection are reached through the proxy", async () => {
  const bot = await createBot(operator);
  await grant(
    operator,
    await connect(operator, { name: 'notes', server: { url: 'https://notes.example.com/mcp' } }),
    bot,
  );
  model.when('look it up', [call('mcp__notes__echo', { message: 'through' }), say('Found.')]);
  expect(await bot.ask('look it up')).toMatchObject({ reply: 'Found.', tools: [{ state: 'succeeded' }] });
  expect([...proxy.seen].sort()).toEqual(['login.example.com', 'model.example.com', 'notes.example.com']);
});

test('a colleague joins the workspace, keeps the account under a new address, and is shut out once deactivated', async () => {
  const [browser, later] = [newBrowser(), newBrowser()];
  expect(await browser.signOn(verified('colleague'))).toBe('/');
  const { user, workspaces } = await browser.me();
  expect(user).toMatchObject({ email: 'colleague@example.com', isOperator: false });
  expect(workspaces).toMatchObject([{ id: operator.workspaceId, role: 'member' }]);
  await later.signOn(verified('colleague', 'renamed@example.com'));
  expect((await later.me()).user.id).toBe(user.id);
  expect(await newBrowser().signOn(verified('successor', 'colleague@example.com'))).toBe(
    '/sso/address_taken',
  );

  await operator.api.PATCH('/api/admin/people/{userId}', {
    params: { path: { userId: user.id } },
    body: { deactivated: true },
  });
  await expect(browser.me()).rejects.toMatchObject({ code: 'unauthenticated' });
  expect(await browser.signOn(verified('colleague'))).toBe('/sso/deactivated');
});

test.for([
  ['unverified', { ...verified('first'), email_verified: false }],
  ['unverified', { sub: 'second', email: 'second@example.com' }],
  ['wrong_domain', verified('third', 'third@other.example.com')],
  ['refused', undefined],
] as const)('a sign-on ends as %s, with no session', async ([code, claims]) => {
  const browser = newBrowser();
  expect(await browser.signOn(claims)).toBe(`/sso/${code}`);
  await expect(browser.me()).rejects.toMatchObject({ code: 'unauthenticated' });
});

test('an answer counts only in the browser that asked, and only once', async () => {
  const [browser, other] = [newBrowser(), newBrowser()];
  const callback = await provider.signOn((await browser.begin()).url, verified('newcomer'));
  await other.begin();
  expect(await other.visit(callback)).toBe('/sso/expired');
  expect(await browser.visit(callback)).toBe('/');
  expect(await browser.visit(callback)).toBe('/sso/expired');
});

test('an account that exists is linked only from inside it, never by its address', async () => {
  const { id, email, password } = await signUp(cluster.url, 'owner');
  const browser = newBrowser();
  expect(await browser.signOn(verified('owner', email))).toBe('/sso/address_taken');
  await browser.api.POST('/api/auth/sign-in', { body: { email, password } });
  const link = () => dataOf(browser.api.POST('/api/me/sso'));
  expect(await browser.signOn(verified('stranger'), link())).toBe('/sso/other_account');
  expect(await browser.signOn(verified('owner', email), link())).toBe('/');

  const later = newBrowser();
  await later.signOn(verified('owner', email));
  expect((await later.me()).user.id).toBe(id);
});

test('the operator frees an address that a stranger took', async () => {
  const { email } = await signUp(cluster.url, 'stranger');
  await cliFor(cluster, operator).json(['admin', 'readdress', email, 'squatter@other.example.com']);
  expect(await newBrowser().signOn(verified('rightful', email))).toBe('/');
});

test('an issuer that does not answer is not saved, and no secret is shown or logged', async () => {
  const body = {
    domain: 'other.example.com',
    issuer: 'https://notes.example.com',
    clientId: 'a',
    clientSecret: 'b',
    workspaceId: operator.workspaceId,
  };
  await expect(operator.api.POST('/api/admin/sso', { body })).rejects.toMatchObject({
    code: 'sso_unreachable',
  });
  const listed = await dataOf(operator.api.GET('/api/admin/sso'));
  expect(listed.items).toMatchObject([{ domain: 'example.com' }]);
  expect(JSON.stringify(listed) + cluster.log()).not.toContain(provider.client.client_secret);
});

test.for([
  '//stranger.example.com',
  '/\\stranger.example.com',
  '/\t/stranger.example.com',
  'https://stranger.example.com',
])('a sign-on cannot be made to end at %j', async (returnTo) => {
  const body = { email: 'anyone@example.com', returnTo };
  await expect(newBrowser().api.POST('/api/auth/sso', { body })).rejects.toMatchObject({
    code: 'invalid_request',
  });
});

adminCommandStories(() => ({ cluster, operator }));
