// Generated from the OpenAPI document, so a new route is covered as soon as it exists.
// A new path parameter needs a file in support/resources/.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import { type NewApiToken } from '#contracts/accounts';
import { Scope } from '#contracts/scopes';
import type { Person } from '#test/accounts';
import { loadResources, Scene } from '#test/resource';
import { startWorld, type World } from '#test/world';

const PUBLIC_ROUTES = [
  'GET /healthz',
  'GET /readyz',
  'GET /api/installation',
  'GET /api/catalog',
  'GET /api/catalog/directory',
  'POST /api/auth/setup',
  'POST /api/auth/sign-up',
  'POST /api/auth/sign-in',
  'POST /api/auth/sign-out',
  'GET /api/auth/sso',
  'POST /api/auth/sso',
  'GET /api/auth/sso/callback',
  'POST /api/auth/forgot-password',
  'POST /api/auth/reset-password',
  'POST /api/invitations/preview',
  'GET /api/oauth/callback',
  'POST /api/hooks/{secret}',
  'GET /.well-known/oauth-authorization-server',
  'GET /.well-known/oauth-protected-resource/api/mcp/{bot}',
  'GET /api/mcp-auth/authorize',
  'POST /api/mcp-auth/register',
  'POST /api/mcp-auth/token',
  'POST /api/mcp-auth/revoke',
  // These take an MCP client's token: see bridge/.
  'GET /api/mcp/{bot}',
  'POST /api/mcp/{bot}',
  'DELETE /api/mcp/{bot}',
  'GET /api/oauth/client.json',
];

const document = JSON.parse(readFileSync('libs/api-client/generated/openapi.json', 'utf8'));
const routes = Object.entries<Record<string, any>>(document.paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([method, operation]) => ({
    name: `${method.toUpperCase()} ${path}`,
    method: method.toUpperCase(),
    path,
    params: [...path.matchAll(/{(\w+)}/g)].map(([, param]) => param),
    access: operation['x-access'],
  })),
);
type Route = (typeof routes)[number];

const resources = await loadResources();
const guarded = routes.filter(({ access }) => access?.scope);
const operatorRoutes = guarded.filter(({ access }) => access.operator);
const customerRoutes = guarded.filter(({ access }) => !access.operator);
const paramsSeenBy = (route: Route, ...circles: string[]) =>
  route.params.filter((param) => circles.includes(resources.get(param)?.visibleTo ?? 'owner'));
const each = (list: Route[]) => test.for(list.map((route) => [route.name, route] as const));

const NOT_FOUND = { status: 404, code: 'not_found' };

let world: World;
let operator: Person;
let member: Person;
let victim: Scene;
let stranger: Scene;
let admin: Scene;
let cookie: string;

beforeAll(async () => {
  world = await startWorld();
  const owner = await world.signUp('owner');
  victim = new Scene(world, owner, resources);
  stranger = new Scene(world, await world.signUp('stranger'), resources);
  admin = new Scene(world, await world.addColleague(owner, 'admin'), resources);
  member = await world.addColleague(owner);
  operator = await world.operator();
  const { response } = await owner.api.POST('/api/auth/sign-in', {
    headers: { 'x-roost-client': 'test' },
    body: { email: owner.email, password: owner.password },
  });
  cookie = response.headers.getSetCookie()[0].split(';')[0];
});
afterAll(() => world?.close());

type Values = (param: string) => string | Promise<string>;
const madeUp: Values = () => randomUUID();
const ofVictim: Values = (param) => victim.need(param);
const as = ({ token }: { token: string }) => ({ authorization: `Bearer ${token}` });

async function call(route: Route, headers: Record<string, string>, values: Values) {
  let path = route.path;
  for (const param of route.params)
    path = path.replace(`{${param}}`, encodeURIComponent(await values(param)));
  const response = await fetch(world.url + path, {
    method: route.method,
    headers: { 'content-type': 'application/json', ...headers },
    redirect: 'manual',
    ...(!['GET', 'HEAD'].includes(route.method) && { body: '{}' }),
  });
  if (response.status >= 400) return { status: response.status, ...(await response.json()) };
  await response.body?.cancel();
  return { status: response.status };
}

const tokens = new Map<string, Promise<{ token: string }>>();
function tokenOf(person: Person, body: NewApiToken) {
  const key = `${person.id} ${body.name}`;
  if (!tokens.has(key)) tokens.set(key, dataOf(person.api.POST('/api/me/tokens', { body })));
  return tokens.get(key)!;
}
const tokenWithout = (person: Person, scope: Scope) =>
  tokenOf(person, { name: `Without ${scope}`, scopes: Scope.options.filter((other) => other !== scope) });

test('the document that these tests read is the one that the server has', async () => {
  expect(await (await fetch(`${world.url}/api/openapi.json`)).json()).toEqual(document);
});

test('every route declares a permission, or is listed here as public', () => {
  const open = routes.filter((route) => !guarded.includes(route));
  expect(open.map(({ name }) => name).sort()).toEqual(PUBLIC_ROUTES.toSorted());
  expect(open.filter(({ access }) => access !== 'public')).toEqual([]);
});

test("operators' routes, and no others, are under /api/admin", () => {
  expect(routes.filter(({ path }) => path.startsWith('/api/admin/'))).toEqual(operatorRoutes);
});

test('every path parameter has a file in test/support/resources', () => {
  const params = new Set(customerRoutes.flatMap((route) => route.params));
  expect([...params].filter((param) => !resources.has(param))).toEqual([]);
});

describe('without a live credential, it is refused', () => {
  each(guarded)('%s', async ([, route]) => {
    for (const headers of [{}, as({ token: 'roost_unknown' })]) {
      expect(await call(route, headers, madeUp)).toMatchObject({ status: 401, code: 'unauthenticated' });
    }
  });
});

describe('a cookie alone cannot write', () => {
  each(guarded.filter(({ method }) => method !== 'GET' && method !== 'HEAD'))('%s', async ([, route]) => {
    expect(await call(route, { cookie }, madeUp)).toMatchObject({ status: 403, code: 'cross_site_request' });
  });
});

// The scope is checked last. So this also shows that the owner gets past every "not found" in the guard.
describe('a token without the scope is refused', () => {
  each(guarded)('%s', async ([, route]) => {
    const [person, values] = route.access.operator ? [operator, madeUp] : [victim.owner, ofVictim];
    const token = await tokenWithout(person, route.access.scope);
    expect(await call(route, as(token), values)).toMatchObject({ status: 403, code: 'scope_missing' });
  });
});

describe("an operator's route is not found by anyone else", () => {
  each(operatorRoutes)('%s', async ([, route]) => {
    const confined = await tokenOf(operator, { name: 'Confined', workspaceId: operator.workspaceId });
    for (const caller of [victim.owner, confined]) {
      expect(await call(route, as(caller), madeUp)).toMatchObject(NOT_FOUND);
    }
  });
});

describe('another workspace finds nothing', () => {
  const tenantParams = (route: Route) => paramsSeenBy(route, 'owner', 'admins', 'workspace');
  each(customerRoutes.filter((route) => tenantParams(route).length > 0))('%s', async ([, route]) => {
    for (const caller of [stranger.owner, operator]) {
      expect(await call(route, as(caller), ofVictim)).toMatchObject(NOT_FOUND);
    }
    const inOwnWorkspace: Values = (param) => (param === 'workspaceId' ? stranger : victim).need(param);
    if (tenantParams(route).some((param) => param !== 'workspaceId')) {
      expect(await call(route, as(stranger.owner), inOwnWorkspace)).toMatchObject(NOT_FOUND);
    }
    await expectEachHidden(route, stranger, tenantParams(route));
  });
});

describe('a colleague finds nothing that was not shared', () => {
  each(customerRoutes.filter((route) => paramsSeenBy(route, 'owner', 'admins').length > 0))(
    '%s',
    async ([, route]) => {
      expect(await call(route, as(member), ofVictim)).toMatchObject(NOT_FOUND);
      const privateParams = paramsSeenBy(route, 'owner');
      if (privateParams.length > 0)
        expect(await call(route, as(admin.owner), ofVictim)).toMatchObject(NOT_FOUND);
      await expectEachHidden(route, admin, privateParams);
    },
  );
});

/** One of the victim's resources at a time, among the caller's own: a grant of their connection to one's own bot, say. */
async function expectEachHidden(route: Route, caller: Scene, params: string[]) {
  for (const theirs of params) {
    const values: Values = (param) => (param === theirs ? victim : caller).need(param);
    expect(await call(route, as(caller.owner), values), `with the victim's ${theirs}`).toMatchObject(
      NOT_FOUND,
    );
  }
}

describe("a token that is confined to one of its owner's workspaces finds nothing in another", () => {
  let confined: { token: string };
  beforeAll(async () => {
    const { id } = await dataOf(victim.owner.api.POST('/api/workspaces', { body: { name: 'Second' } }));
    confined = await tokenOf(victim.owner, { name: 'Confined', workspaceId: id });
  });
  each(customerRoutes.filter(({ params }) => params.includes('workspaceId')))('%s', async ([, route]) => {
    expect(await call(route, as(confined), ofVictim)).toMatchObject(NOT_FOUND);
  });
});

describe("a member cannot use an admin's route", () => {
  const visible = (route: Route) => paramsSeenBy(route, 'owner', 'admins').length === 0;
  each(customerRoutes.filter((route) => route.access.admin && visible(route)))('%s', async ([, route]) => {
    expect(await call(route, as(member), ofVictim)).toMatchObject({ status: 403, code: 'admin_only' });
  });
});

// Last, since it may delete. Writes in a workspace are left out: the scope test has taken them through the guard.
describe('as a control, the owner finds it', () => {
  const reads = customerRoutes.filter(({ method, params }) => method === 'GET' && params.length > 0);
  const writes = customerRoutes.filter(
    ({ method, params }) => method !== 'GET' && params.length > 0 && !params.includes('workspaceId'),
  );
  each([...reads, ...writes])('%s', async ([, route]) => {
    const scene = route.method === 'GET' ? victim : new Scene(world, await world.signUp(), resources);
    const reply = await call(route, as(scene.owner), (param) => scene.need(param));
    expect([401, 403, 404, 500], reply.message).not.toContain(reply.status);
  });
});
