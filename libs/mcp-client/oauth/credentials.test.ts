import { expect, test } from 'vitest';
import { isSignedIn, memoryTokenStore, OAuthCredentials, revokeGrant } from './index.ts';
import { network, useVendor } from './testing/vendor.ts';

const { vendor, target, signIn, rewrite, call } = await useVendor();
const HOUR = 3_600_000;
const aged = (grant, ms) => ({
  ...grant,
  obtainedAt: grant.obtainedAt - ms,
  expiresAt: grant.expiresAt - ms,
});
const using = (store, options = {}) => new OAuthCredentials(target, { network, store, ...options });
const refused = (usedAuthorization) => ({ status: 401, wwwAuthenticate: undefined, usedAuthorization });

test('after a restart past expiry, many callers cause one refresh and no discovery', async () => {
  const store = memoryTokenStore(aged(await signIn(), 2 * HOUR));
  vendor.intercept = (ctx, next) => (ctx.path === '/token' ? next() : expect.unreachable());
  const headers = await Promise.all(Array.from({ length: 20 }, () => using(store).authorization()));
  expect(new Set(headers).size).toBe(1);
  expect(vendor.counts.refreshes).toBe(1);
  expect((await call(headers[0])).ok).toBe(true);
});

test('a token is renewed ahead of expiry, but not while it is young', async () => {
  const grant = await signIn();
  await using(memoryTokenStore(grant)).refreshAhead(24 * HOUR);
  expect(vendor.counts.refreshes).toBe(0);
  const fresh = await using(memoryTokenStore(aged(grant, 0.9 * HOUR))).refreshAhead(HOUR / 4);
  expect(fresh.accessToken).not.toBe(grant.accessToken);
});

test.each([undefined, null, ''])(
  'a refresh token of %j in the reply keeps the earlier one',
  async (value) => {
    const grant = await signIn();
    const store = memoryTokenStore(aged(grant, 2 * HOUR));
    rewrite(/^\/token/, (ctx) => (ctx.body.refresh_token = value));
    expect(await using(store).authorization()).not.toContain(grant.accessToken);
    expect((await store.read()).refreshToken).toBe(grant.refreshToken);
  },
);

test('without expires_in no lifetime is invented, and 401s cause one refresh', async () => {
  rewrite(/^\/token/, (ctx) => delete ctx.body.expires_in);
  const credentials = using(memoryTokenStore(await signIn()), { now: () => Date.now() + 9000 * HOUR });
  const first = await credentials.authorization();
  expect(vendor.counts.refreshes).toBe(0);
  await vendor.expireAccessTokens();
  expect(await credentials.onUnauthorized(refused(first))).toBe(true);
  expect(await credentials.onUnauthorized(refused(first))).toBe(true);
  expect(vendor.counts.refreshes).toBe(1);
  expect((await call(await credentials.authorization())).ok).toBe(true);
});

test.each([
  ['a timeout', () => new Promise(() => {})],
  ["a firewall's page", (ctx) => Object.assign(ctx, { body: '<html>Blocked</html>', status: 403 })],
])('%s keeps the tokens for the next call', async (_, fault) => {
  const stale = aged(await signIn(), 2 * HOUR);
  const store = memoryTokenStore(stale);
  vendor.intercept = fault;
  await expect(using(store, { requestTimeoutMs: 100 }).authorization()).rejects.toMatchObject({
    kind: 'unavailable',
  });
  expect(await store.read()).toEqual(stale);
  vendor.intercept = undefined;
  expect((await call(await using(store).authorization())).ok).toBe(true);
});

test('a 503 is retried within the call', async () => {
  const store = memoryTokenStore(aged(await signIn(), 2 * HOUR));
  vendor.intercept = (ctx) => {
    vendor.intercept = undefined;
    Object.assign(ctx, { body: { error: 'invalid_grant' }, status: 503 });
  };
  expect((await call(await using(store).authorization())).ok).toBe(true);
});

test('a revoked grant fails closed, with one request and no token in the message', async () => {
  const grant = await signIn();
  const store = memoryTokenStore(grant);
  expect(await revokeGrant(grant, { network })).toBe(true);
  expect((await call(`Bearer ${grant.accessToken}`)).status).toBe(401);
  rewrite(/^\/token/, (ctx) => (ctx.body.error_description = `${grant.refreshToken} is unknown`));
  const error = await using(store)
    .onUnauthorized(refused(`Bearer ${grant.accessToken}`))
    .catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: 'sign_in_required',
    message: expect.stringContaining('[hidden] is unknown'),
  });
  await expect(using(store).authorization()).rejects.toMatchObject({ code: 'sign_in_required' });
  expect(isSignedIn(await store.read())).toBe(false);
  expect(vendor.counts.refreshes).toBe(1);
});

test('a token is never given to another address', async () => {
  const store = memoryTokenStore(await signIn());
  const moved = new OAuthCredentials({ url: `${vendor.mcpUrl}/other` }, { network, store });
  expect(await moved.authorization()).toBeUndefined();
  await expect(moved.onUnauthorized(refused(undefined))).rejects.toMatchObject({ code: 'sign_in_required' });
});

test('a scope that a call lacked is asked for at the next sign-in', async () => {
  const store = memoryTokenStore(await signIn({ scope: 'notes:read' }));
  const usedAuthorization = await using(store).authorization();
  const { status, headers } = await call(usedAuthorization, 'write_note');
  const challenge = { status, wwwAuthenticate: headers.get('www-authenticate'), usedAuthorization };
  await expect(using(store).onUnauthorized(challenge)).rejects.toMatchObject({ code: 'sign_in_required' });
  const wider = await signIn({ scope: 'notes:read' }, { previous: await store.read() });
  expect((await call(`Bearer ${wider.accessToken}`, 'write_note')).ok).toBe(true);
});
