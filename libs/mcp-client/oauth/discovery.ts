import type {
  AuthorizationServerMetadata,
  FetchLike,
  OAuthProtectedResourceMetadata,
} from '@modelcontextprotocol/client';
import { invalid, messageOf, RoostError } from '#errors';
import { authorizationUnavailable, quote, shownAddress } from './errors.ts';
import { type AuthorizationServer, type OAuthTarget, sameIssuer, splitScopes } from './grant.ts';
import { type HttpOptions, isLoopback, isTransient, loadSdk, send, textField } from './oauth-http.ts';

export interface Discovery {
  server: AuthorizationServer;
  resource?: string;
  /** What the server asks for, in its challenge or else in its metadata. */
  scopes: string[];
}

interface ParsedChallenge {
  resourceMetadataUrl?: URL;
  scope?: string;
  error?: string;
}

export async function parseChallenge(header: string | undefined): Promise<ParsedChallenge> {
  // The SDK reads only a header that starts with the Bearer scheme.
  const bearer = /(?:^|,\s*)(bearer .*)/i.exec(header ?? '')?.[1];
  if (!bearer) return {};
  const { extractWWWAuthenticateParams } = await loadSdk();
  return extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': bearer } }));
}

/** Finds who signs people in for a server. It works from metadata alone if the server lets strangers in. */
export async function discover(
  target: OAuthTarget,
  http: HttpOptions,
  wwwAuthenticate?: string,
): Promise<Discovery> {
  const challenge = await parseChallenge(wwwAuthenticate ?? (await provokeChallenge(target, http)));
  const fetchFn = metadataFetch(target, http);
  const published = await readResourceMetadata(target.url, challenge.resourceMetadataUrl, fetchFn);
  const issuer = published?.authorization_servers?.[0] ?? new URL(target.url).origin;
  assertSecure(issuer, target.url);
  const server = await readServerMetadata(issuer, fetchFn);
  // A server that names no issuer signs people in itself, under any path of its own origin.
  const isOwn = !published?.authorization_servers?.length && URL.parse(server.issuer)?.origin === issuer;
  if (!isOwn && !sameIssuer(server.issuer, issuer)) {
    throw unusable(
      `The metadata of ${shownAddress(issuer)} belongs to another issuer, ${quote(server.issuer)}.`,
    );
  }
  const { authorizationEndpoint, tokenEndpoint, registrationEndpoint, revocationEndpoint, deviceEndpoint } =
    server;
  for (const endpoint of [
    authorizationEndpoint,
    tokenEndpoint,
    registrationEndpoint,
    revocationEndpoint,
    deviceEndpoint,
  ]) {
    if (endpoint) assertSecure(endpoint, target.url);
  }
  const scopes = challenge.scope ? splitScopes(challenge.scope) : (published?.scopes_supported ?? []);
  return { server, resource: published?.resource, scopes };
}

/** Whether a server that refuses strangers signs people in by OAuth, rather than taking a key. */
export async function publishesSignIn(target: OAuthTarget, http: HttpOptions): Promise<boolean> {
  const found = await discover(target, http).catch(() => undefined);
  // The endpoints are guessed when no metadata is published, and then this flag is unset.
  return found?.server.acceptsClientMetadataUrl !== undefined;
}

function unusable(message: string): RoostError {
  return invalid(
    'oauth_discovery_failed',
    message,
    "Check the server's address. If it is right, tell its vendor.",
  );
}

/** Plain HTTP is accepted only on this machine, or where the entry itself chose it. */
export function assertSecure(endpoint: string, serverUrl: string): void {
  const url = URL.parse(endpoint);
  if (url?.protocol === 'https:') return;
  if (url?.protocol === 'http:' && (isLoopback(url) || new URL(serverUrl).protocol === 'http:')) return;
  throw unusable(`The server wants to sign in at ${quote(endpoint)}, which is not an HTTPS address.`);
}

/** The entry's own headers, such as a gateway's pass, go to its own origin only. */
function headersFor(url: string | URL, target: OAuthTarget): Record<string, string> {
  if (new URL(url).origin !== new URL(target.url).origin) return {};
  const headers = new Headers(target.headers);
  headers.delete('authorization');
  return Object.fromEntries(headers);
}

async function provokeChallenge(target: OAuthTarget, http: HttpOptions): Promise<string | undefined> {
  const headers = { ...headersFor(target.url, target), accept: 'application/json, text/event-stream' };
  const ping = {
    method: 'POST' as const,
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  };
  let reply = await send(target.url, { ...ping, headersOnly: true }, http);
  // An SSE endpoint takes only GET.
  if (reply.status === 404 || reply.status === 405)
    reply = await send(target.url, { headers, headersOnly: true }, http);
  return reply.headers.get('www-authenticate') ?? undefined;
}

function metadataFetch(target: OAuthTarget, http: HttpOptions): FetchLike {
  return async (url, init) => {
    const headers = { ...headersFor(url, target), ...Object.fromEntries(new Headers(init?.headers)) };
    const reply = await send(url, { headers }, http);
    if (isTransient(reply.status))
      throw authorizationUnavailable(`${shownAddress(url)} answered HTTP ${reply.status}.`);
    // Many sites answer every unknown path with their front page.
    if (reply.ok && !reply.text.trimStart().startsWith('{')) return new Response(null, { status: 404 });
    return new Response(reply.ok ? reply.text : null, { status: reply.status, headers: reply.headers });
  };
}

async function readResourceMetadata(
  url: string,
  resourceMetadataUrl: URL | undefined,
  fetchFn: FetchLike,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  const sdk = await loadSdk();
  if (resourceMetadataUrl) assertSecure(resourceMetadataUrl.href, url);
  let published: OAuthProtectedResourceMetadata;
  try {
    published = await sdk.discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn);
  } catch (error) {
    if (error instanceof RoostError) throw error;
    // Servers of the 2025-03-26 revision publish none, and sign people in themselves.
    return undefined;
  }
  if (!sdk.checkResourceAllowed({ requestedResource: url, configuredResource: published.resource })) {
    throw unusable(`${shownAddress(url)} asks for a token that is meant for ${quote(published.resource)}.`);
  }
  return published;
}

async function readServerMetadata(issuer: string, fetchFn: FetchLike): Promise<AuthorizationServer> {
  const sdk = await loadSdk();
  let metadata: AuthorizationServerMetadata | undefined;
  try {
    metadata = await sdk.discoverAuthorizationServerMetadata(issuer, { fetchFn, skipIssuerValidation: true });
  } catch (error) {
    if (error instanceof RoostError) throw error;
    throw unusable(
      `The sign-in metadata of ${shownAddress(issuer)} cannot be read: ${quote(messageOf(error))}`,
    );
  }
  if (!metadata) {
    const at = (path: string): string => new URL(path, issuer).href;
    return {
      issuer,
      authorizationEndpoint: at('/authorize'),
      tokenEndpoint: at('/token'),
      registrationEndpoint: at('/register'),
    };
  }
  if (metadata.code_challenge_methods_supported?.includes('S256') === false) {
    throw unusable(`${shownAddress(issuer)} does not support PKCE with S256, which MCP requires.`);
  }
  return serverFromMetadata(metadata);
}

/** Reads an RFC 8414 document. */
export function serverFromMetadata(metadata: Record<string, unknown>): AuthorizationServer {
  const list = (name: string): string[] | undefined =>
    Array.isArray(metadata[name]) ? metadata[name].map(String) : undefined;
  return {
    issuer: textField(metadata, 'issuer') ?? '',
    authorizationEndpoint: textField(metadata, 'authorization_endpoint') ?? '',
    tokenEndpoint: textField(metadata, 'token_endpoint') ?? '',
    registrationEndpoint: textField(metadata, 'registration_endpoint'),
    revocationEndpoint: textField(metadata, 'revocation_endpoint'),
    deviceEndpoint: textField(metadata, 'device_authorization_endpoint'),
    authMethods: list('token_endpoint_auth_methods_supported'),
    scopes: list('scopes_supported'),
    namesItselfInCallback: metadata.authorization_response_iss_parameter_supported === true,
    acceptsClientMetadataUrl: metadata.client_id_metadata_document_supported === true,
  };
}
