// A real authorisation server (oidc-provider) and an MCP server that it protects, both on loopback.
// Its pages load nothing from elsewhere. In a browser, press the button "Allow" or "Deny".
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import Provider, { type ClientMetadata, type Configuration } from 'oidc-provider';

export interface AuthorizationServerOptions {
  accessTokenSeconds?: number;
  /** Clients that exist from the start. */
  clients?: ClientMetadata[];
  registration?: boolean;
  /** Lets anyone list the tools, so that only calls get 401. */
  anonymousListing?: boolean;
  /** Replaces the tools `whoami` (read-only) and `write_note`. */
  tools?: (server: McpServer, account: string) => void;
}

type Middleware = Parameters<Provider['use']>[0];
export type AuthorizationServer = Awaited<ReturnType<typeof startAuthorizationServer>>;

const SCOPES = ['notes:read', 'notes:write'];
const page = (body: string) =>
  `<!doctype html><html lang="en"><title>Vendor</title><main><h1>Vendor</h1>${body}</main>`;
const CONSENT_PAGE = page(`<form method="post"><label>Account <input name="account" value="owner"></label>
<button name="decision" value="allow">Allow</button> <button name="decision" value="deny">Deny</button></form>`);

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function configuration(options: AuthorizationServerOptions): Configuration {
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const formPage = (button: string) => async (ctx, form: string) => {
    ctx.body = page(form.replace('</form>', `<button>${button}</button></form>`));
  };
  const hour = 3600;
  return {
    clients: options.clients ?? [],
    jwks: { keys: [key] },
    cookies: { keys: [randomUUID()] },
    scopes: ['openid', 'offline_access', ...SCOPES],
    findAccount: (_ctx, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed('refresh_token'),
    // Replaying a refresh token then revokes the whole grant.
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    clockTolerance: 0,
    clientBasedCORS: () => false,
    renderError: (ctx, { error }) => void (ctx.body = page(`<p>${error}</p>`)),
    ttl: {
      AccessToken: options.accessTokenSeconds ?? hour,
      RefreshToken: 24 * hour,
      Grant: 24 * hour,
      Interaction: hour,
      Session: hour,
      DeviceCode: hour,
      IdToken: hour,
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: options.registration ?? true },
      revocation: {
        enabled: true,
        allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId,
      },
      deviceFlow: {
        enabled: true,
        userCodeInputSource: formPage('Continue'),
        userCodeConfirmSource: formPage('Continue'),
        successSource: async (ctx) => void (ctx.body = page('<p>Signed in.</p>')),
      },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: (_ctx, audience) => ({
          scope: SCOPES.join(' '),
          audience,
          accessTokenFormat: 'opaque',
        }),
      },
    },
  };
}

function defaultTools(server: McpServer, account: string) {
  const say = (words: string) => () => ({ content: [{ type: 'text' as const, text: words }] });
  server.registerTool(
    'whoami',
    { description: 'Names the account', annotations: { readOnlyHint: true } },
    say(account),
  );
  server.registerTool('write_note', { description: 'Writes a note' }, say('written'));
}

/** Follows redirects and submits forms as a browser would. Returns the first address outside `origin`. */
async function browse(start: string, origin: string, choices: Record<string, string>) {
  const cookies = new Map<string, string>();
  let url = new URL(start);
  let body: URLSearchParams | undefined;
  while (url.origin === origin) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const html = await response.text();
    const location = response.headers.get('location');
    if (!location && !response.ok) throw new Error(`${url.pathname} answered ${response.status}: ${html}`);
    if (!location && (!html.includes('<form') || html.includes('type="text"'))) break;
    const hidden = [...html.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((field) => [
      field[1],
      field[2],
    ]);
    body = location ? undefined : new URLSearchParams({ ...Object.fromEntries(hidden), ...choices });
    url = new URL(location ?? /<form[^>]* action="([^"]+)"/.exec(html)?.[1] ?? url, url);
  }
  return url;
}

export async function startAuthorizationServer(options: AuthorizationServerOptions = {}) {
  const [front, resourceServer] = [createServer(), createServer()];
  const [issuer, resourceOrigin] = [await listen(front), await listen(resourceServer)];
  const provider = new Provider(issuer, configuration(options));
  const grantIds: string[] = [];
  const accessTokens: string[] = [];

  const world = {
    issuer,
    mcpUrl: `${resourceOrigin}/mcp`,
    /** What the MCP server publishes as its resource, and demands as a token's audience. */
    resource: `${resourceOrigin}/mcp`,
    provider,
    counts: { registrations: 0, refreshes: 0, revocations: 0 },
    /** Koa middleware around the authorisation server, for playing a vendor's faults. */
    intercept: undefined as Middleware | undefined,
    /** Consents on a sign-in or device link. Returns the callback address, without visiting it. */
    approve: (link: string, account = 'owner') => browse(link, issuer, { decision: 'allow', account }),
    deny: (link: string) => browse(link, issuer, { decision: 'deny' }),
    /** Makes the MCP server refuse every access token so far. Refresh tokens still work. */
    async expireAccessTokens() {
      for (const id of accessTokens.splice(0)) await (await provider.AccessToken.find(id))?.destroy();
    },
    /** As when the customer removes the app in the vendor's settings. */
    async revokeAll() {
      await world.expireAccessTokens();
      for (const id of grantIds.splice(0)) await (await provider.Grant.find(id))?.destroy();
    },
    async close() {
      for (const server of [front, resourceServer]) server.close().closeAllConnections();
    },
  };

  provider.on('access_token.saved', (token) => accessTokens.push(token.jti));
  provider.use((ctx, next) => (world.intercept ? world.intercept(ctx, next) : next()));
  provider.use(async (ctx, next) => {
    await next();
    if (ctx.path === '/reg') world.counts.registrations++;
    if (ctx.path === '/token/revocation') world.counts.revocations++;
    if (ctx.oidc?.params?.grant_type === 'refresh_token') world.counts.refreshes++;
    if (ctx.path === '/device/auth' && ctx.status === 200) ctx.body.interval = 0.2;
  });

  async function interact(request: IncomingMessage, response: ServerResponse) {
    if (request.method === 'GET')
      return void response.setHeader('content-type', 'text/html').end(CONSENT_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.get('decision') !== 'allow')
      return provider.interactionFinished(request, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(request, response);
    const accountId = form.get('account') ?? 'owner';
    const grant = new provider.Grant({ accountId, clientId: params.client_id as string });
    grant.addOIDCScope(params.scope as string);
    if (params.resource) grant.addResourceScope(params.resource as string, params.scope as string);
    const grantId = await grant.save();
    grantIds.push(grantId);
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId } });
  }

  async function serveMcp(request: IncomingMessage, response: ServerResponse) {
    if (request.url?.startsWith('/.well-known/oauth-protected-resource')) {
      const metadata = {
        resource: world.resource,
        authorization_servers: [issuer],
        scopes_supported: SCOPES,
      };
      return void response.setHeader('content-type', 'application/json').end(JSON.stringify(metadata));
    }
    const refuse = (status: number, detail: string) => {
      const metadata = `resource_metadata="${resourceOrigin}/.well-known/oauth-protected-resource/mcp"`;
      response.writeHead(status, { 'www-authenticate': `Bearer ${detail}, ${metadata}` }).end();
    };
    const message = request.method === 'POST' ? JSON.parse(await text(request)) : undefined;
    const token = await provider.AccessToken.find(
      request.headers.authorization?.replace(/^Bearer /, '') ?? '',
    );
    const isOpen = options.anonymousListing && message?.method !== 'tools/call';
    if (token?.aud !== world.resource && !isOpen) return refuse(401, 'error="invalid_token"');
    if (!message) return void response.writeHead(405).end();
    if (message.params?.name === 'write_note' && !token?.scopes.has('notes:write')) {
      return refuse(403, 'error="insufficient_scope", scope="notes:write"');
    }
    const server = new McpServer({ name: 'notes', version: '1.0.0' });
    (options.tools ?? defaultTools)(server, token?.accountId ?? 'anonymous');
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      enableJsonResponse: true,
    });
    response.on('close', () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, message);
  }

  const serveProvider = provider.callback();
  const fail = (response: ServerResponse) => (error: Error) => response.writeHead(500).end(error.message);
  front.on('request', (request, response) => {
    const serve = request.url?.startsWith('/interaction/') ? interact : serveProvider;
    serve(request, response).catch(fail(response));
  });
  resourceServer.on('request', (request, response) => void serveMcp(request, response).catch(fail(response)));
  return world;
}
