// A company's network, all on loopback: a proxy that opens TLS with the company's own CA, and an identity provider.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Provider from 'oidc-provider';
import { createTestCa } from './certificates.ts';
import { listen } from './mcp-servers.ts';

/** `sites` gives the loopback server behind each name under example.com. Roost can reach them only by the proxy. */
export async function startCompanyProxy(sites: Record<string, string>) {
  const ca = await createTestCa('Company CA');
  const seen = new Set<string>();
  const inspector = createTlsServer(
    await ca.issue({ hosts: [...Object.keys(sites), '127.0.0.1'] }),
    (request, response) => {
      const host = request.headers.host!;
      seen.add(host);
      if (!sites[host]) return void response.writeHead(502).end();
      const { port, host: inner } = new URL(sites[host]);
      const headers = {
        ...request.headers,
        host: inner,
        'x-forwarded-host': host,
        'x-forwarded-proto': 'https',
      };
      const onward = forward(
        { host: '127.0.0.1', port, path: request.url, method: request.method, headers },
        (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      );
      request.pipe(onward.on('error', () => response.destroy()));
    },
  );
  // It never dials what it is asked for.
  const tunnelled: string[] = [];
  const proxy = createServer((_, response) => response.writeHead(502).end()).on(
    'connect',
    ({ url }, socket) => {
      tunnelled.push(url!);
      socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      inspector.emit('connection', socket);
    },
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  await once(inspector.listen(0, '127.0.0.1'), 'listening');
  const proxyUrl = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const inHouseHost = `127.0.0.1:${(inspector.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), 'company-'));
  writeFileSync(join(folder, 'ca.pem'), ca.cert);
  return {
    seen,
    tunnelled,
    /** A private address with a certificate from the same CA. `serveInHouse` gives the server behind it. */
    inHouseOrigin: `https://${inHouseHost}`,
    serveInHouse: (origin: string) => void (sites[inHouseHost] = origin),
    /** For a browser on the company's network. */
    browserOptions: { proxy: { server: proxyUrl, bypass: '127.0.0.1' }, ignoreHTTPSErrors: true },
    env: {
      HTTPS_PROXY: proxyUrl,
      ROOST_CA_FILE: join(folder, 'ca.pem'),
      NODE_OPTIONS: `--import=${new URL('walled-network.ts', import.meta.url).href}`,
    },
    close() {
      proxy.close();
      inspector.close();
      rmSync(folder, { recursive: true });
    },
  };
}

const LOGIN_PAGE =
  '<!doctype html><title>Log in</title><form><label>Company account <input name="email"></label><button>Log in</button></form>';

/** A real OpenID provider, with a login page for a real browser. `signOn` plays a browser in which someone with these claims is signed in to it. */
export async function startIdentityProvider(issuer: string) {
  const client = { client_id: 'roost', client_secret: randomUUID() };
  let provider: Provider;
  let person: { sub: string; [name: string]: unknown } | undefined;
  const server = await listen(async (request, response) => {
    if (!request.url!.startsWith('/interaction/')) return provider.callback()(request, response);
    if (request.headers.accept?.includes('text/html')) {
      const email = new URL(request.url!, issuer).searchParams.get('email');
      if (!email) return void response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
      person = { sub: email, email, email_verified: true };
    }
    if (!person) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId: person.sub, clientId: client.client_id });
    grant.addOIDCScope('openid email profile');
    const result = { login: { accountId: person.sub }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  return {
    ...server,
    client,
    register(callbackUrl: string) {
      const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
      provider = new Provider(issuer, {
        clients: [{ ...client, redirect_uris: [callbackUrl] }],
        jwks: { keys: [key] },
        cookies: { keys: [randomUUID()] },
        claims: { email: ['email', 'email_verified'], profile: ['name'] },
        findAccount: (_, accountId) => ({ accountId, claims: () => person! }),
        features: { devInteractions: { enabled: false } },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      });
      provider.proxy = true;
    },
    /** Without claims, the person declines. Gives the address that the provider sends the browser back to. */
    async signOn(link: string, claims?: { sub: string; [name: string]: unknown }) {
      person = claims;
      const cookies = new Map<string, string>();
      let url = new URL(link);
      while (url.origin === issuer) {
        const headers = {
          cookie: [...cookies.values()].join('; '),
          'x-forwarded-host': url.host,
          'x-forwarded-proto': 'https',
        };
        const reply = await fetch(server.origin + url.pathname + url.search, { headers, redirect: 'manual' });
        for (const cookie of reply.headers.getSetCookie())
          cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
        if (!reply.headers.has('location')) throw new Error(await reply.text());
        url = new URL(reply.headers.get('location')!, url);
      }
      return url;
    },
  };
}
