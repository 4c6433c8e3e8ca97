import { describe, expect, test } from 'vitest';
import { forbidden } from '#errors';
import { finishSignIn, signInOnDevice, signInWithBrowser } from './index.ts';
import { network, redirectUri, useVendor } from './testing/vendor.ts';

const own = {
  client_id: 'own',
  client_secret: 'a secret+/:%',
  redirect_uris: [redirectUri],
  grant_types: ['authorization_code', 'refresh_token'],
};
const { vendor, target, begin, signIn, rewrite, call } = await useVendor({
  clients: [own],
  anonymousListing: true,
});
const works = async (grant) => (await call(`Bearer ${grant.accessToken}`)).ok;

describe('signing in', () => {
  test('starts from metadata when only calls get 401, and records what was granted', async () => {
    const grant = await signIn();
    expect(grant.scopes).toEqual(['notes:read', 'notes:write']);
    expect(grant.refreshToken).toBeTypeOf('string');
    expect(await works(grant)).toBe(true);
  });

  test('a resource without a path is sent with no slash added', async () => {
    vendor.resource = new URL(vendor.mcpUrl).origin;
    expect(await works(await signIn())).toBe(true);
  });

  test.each([
    ['for another resource', () => (vendor.resource = 'https://other.example.com/mcp')],
    [
      'of another issuer',
      () => rewrite(/well-known/, (ctx) => (ctx.body.issuer = 'https://other.example.com')),
    ],
    [
      'whose PKCE methods lack S256',
      () => rewrite(/well-known/, (ctx) => (ctx.body.code_challenge_methods_supported = ['plain'])),
    ],
    [
      'with a script as its page',
      () => rewrite(/well-known/, (ctx) => (ctx.body.authorization_endpoint = 'javascript:alert(1)')),
    ],
  ])('metadata %s is refused', async (_, arrange) => {
    arrange();
    await expect(begin()).rejects.toMatchObject({ code: 'oauth_discovery_failed' });
  });

  test('metadata that is silent about PKCE gets S256 all the same', async () => {
    rewrite(/well-known/, (ctx) => delete ctx.body.code_challenge_methods_supported);
    const { searchParams } = new URL((await begin()).authorizationUrl);
    expect(searchParams.get('code_challenge_method')).toBe('S256');
  });

  test("the network port's refusal is shown as it is", async () => {
    const dispatcher = () => {
      throw forbidden('private_address', 'Private.', 'Ask.');
    };
    await expect(begin({}, { network: { dispatcher } })).rejects.toMatchObject({ code: 'private_address' });
  });

  test('fixed endpoints skip discovery, and extra parameters cannot replace the state', async () => {
    vendor.intercept = () => expect.unreachable();
    const provider = {
      issuer: vendor.issuer,
      authorizationEndpoint: `${vendor.issuer}/auth`,
      tokenEndpoint: `${vendor.issuer}/token`,
    };
    const authorizationParams = { access_type: 'offline', state: 'chosen' };
    const { authorizationUrl, pending } = await begin(
      { clientId: 'own', scope: 'mail' },
      { provider, authorizationParams },
    );
    const params = Object.fromEntries(new URL(authorizationUrl).searchParams);
    expect(params).toMatchObject({ access_type: 'offline', scope: 'mail', state: pending.state });
    expect(params).not.toHaveProperty('resource');
  });

  test('a refused, foreign, late or replayed answer gives no grant', async () => {
    const { authorizationUrl, pending } = await begin();
    const finish = (params, change = {}) => finishSignIn({ ...pending, ...change }, params, { network });
    await expect(finish((await vendor.deny(authorizationUrl)).searchParams)).rejects.toMatchObject({
      code: 'sign_in_denied',
    });
    const good = Object.fromEntries((await vendor.approve(authorizationUrl)).searchParams);
    await expect(finish({ ...good, state: 'other' })).rejects.toMatchObject({
      code: 'sign_in_state_mismatch',
    });
    await expect(finish({ ...good, iss: 'https://other.example.com' })).rejects.toMatchObject({
      code: 'sign_in_issuer_mismatch',
    });
    await expect(finish(good, { expiresAt: 1 })).rejects.toMatchObject({ code: 'sign_in_timeout' });
    await finish(good);
    await expect(finish(good)).rejects.toMatchObject({ code: 'oauth_refused' });
  });
});

describe('the client', () => {
  test('is the configured one, then a metadata document, and only then registered', async () => {
    rewrite(/well-known/, (ctx) => (ctx.body.client_id_metadata_document_supported = true));
    const clientMetadataUrl = 'https://roost.example.com/client.json';
    const oauth = {
      clientId: 'own',
      clientSecret: own.client_secret,
      tokenEndpointAuthMethod: 'client_secret_basic',
    };
    expect(await works(await signIn({ ...oauth, clientMetadataUrl }))).toBe(true);
    expect((await begin({ clientMetadataUrl })).pending.basis.client.id).toBe(clientMetadataUrl);
    expect(vendor.counts.registrations).toBe(0);
  });

  test('is registered once, and again only after the vendor has rejected it', async () => {
    let kept;
    const clients = { read: async () => kept, save: async (_key, client) => void (kept = client) };
    await signIn({}, { clients });
    const previous = await signIn({}, { clients });
    expect(vendor.counts.registrations).toBe(1);
    await signIn({}, { clients, previous: { ...previous, clientRejected: true } });
    expect(kept.id).not.toBe(previous.client.id);
  });

  test.each([400, 401, 403])('is not offered again after a plain-text %i', async (status) => {
    rewrite(/^\/reg/, (ctx) => Object.assign(ctx, { body: 'Forbidden', status }));
    await expect(begin()).rejects.toMatchObject({
      message: expect.stringMatching(/^The vendor refused registration.*Forbidden/),
      fix: expect.stringContaining('oauth.client_id'),
    });
    expect(vendor.counts.registrations).toBe(1);
  });

  test.each(['client_secret_basic', 'client_secret_post'])(
    'sends a secret that came without its method (%s), and takes 201',
    async (method) => {
      vendor.intercept = async (ctx, next) => {
        if (
          ctx.path === '/token' &&
          Boolean(ctx.get('authorization')) !== (method === 'client_secret_basic')
        ) {
          return Object.assign(ctx, { body: { error: 'invalid_client' }, status: 401 });
        }
        await next();
        if (ctx.path.includes('well-known'))
          ctx.body.token_endpoint_auth_methods_supported = ['client_secret_basic', 'client_secret_post'];
        if (ctx.path === '/reg') delete ctx.body.token_endpoint_auth_method;
        if (ctx.path === '/token' && ctx.status === 200) ctx.status = 201;
      };
      const grant = await signIn();
      expect(grant.client.authMethod).toBe(method);
      expect(await works(grant)).toBe(true);
    },
  );
});

describe('in one process', () => {
  async function start(flow, options = {}, oauth = {}) {
    const prompt = Promise.withResolvers<any>();
    const grant = flow({ ...target, oauth }, { network, show: prompt.resolve, ...options });
    grant.catch(prompt.reject);
    return { grant, ...(await prompt.promise) };
  }

  test('the browser returns to a loopback port, which the next sign-in uses again', async () => {
    const first = await start(signInWithBrowser);
    expect((await fetch(`http://127.0.0.1:${first.port}/favicon.ico`)).status).toBe(400);
    expect(await (await fetch(await vendor.approve(first.authorizationUrl))).text()).toContain(
      'close this tab',
    );
    const second = await start(signInWithBrowser, { previous: await first.grant });
    expect(second.port).toBe(first.port);
    expect(second.paste('not an address')).toBe(false);
    expect(second.paste(` "${await vendor.approve(second.authorizationUrl)}"\r`)).toBe(true);
    expect(await works(await second.grant)).toBe(true);
    expect(vendor.counts.registrations).toBe(1);
  });

  test('waiting ends at the timeout', async () => {
    const { grant } = await start(signInWithBrowser, {}, { timeoutSeconds: 0.05 });
    await expect(grant).rejects.toMatchObject({ code: 'sign_in_timeout' });
  });

  test('the device flow waits for a yes or a no', async () => {
    const allowed = await start(signInOnDevice);
    await vendor.approve(allowed.verificationUrl);
    expect(await works(await allowed.grant)).toBe(true);
    const denied = await start(signInOnDevice);
    await vendor.deny(denied.verificationUrl);
    await expect(denied.grant).rejects.toMatchObject({ code: 'sign_in_denied' });
  });
});
