import { conflict, invalid } from '#errors';
import { authorizationUnavailable, quote, shownAddress } from './errors.ts';
import {
  type AuthorizationServer,
  type ClientStore,
  type Grant,
  type OAuthClient,
  sameIssuer,
  type SignInSettings,
} from './grant.ts';
import {
  fieldsOf,
  type HttpOptions,
  isLoopback,
  isTransient,
  positiveField,
  send,
  textField,
} from './oauth-http.ts';
import { secretMethods } from './token-endpoint.ts';

export const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';

const SUPPLY_A_CLIENT =
  "Create an OAuth client in the vendor's developer settings, and supply its id and secret (in a file, oauth.client_id and oauth.client_secret).";

interface ClientRequest {
  server: AuthorizationServer;
  settings: SignInSettings;
  /** Absent for the device flow. */
  redirectUri: string | undefined;
  scopes: string[];
  previous: Grant | undefined;
  clients: ClientStore | undefined;
}

function describeClient(redirectUri: string | undefined, name = 'Roost'): Record<string, unknown> {
  const isWeb = redirectUri !== undefined && !isLoopback(new URL(redirectUri));
  return {
    client_name: name,
    application_type: isWeb ? 'web' : 'native',
    redirect_uris: redirectUri ? [redirectUri] : [],
    grant_types: [redirectUri ? 'authorization_code' : DEVICE_GRANT, 'refresh_token'],
    response_types: redirectUri ? ['code'] : [],
  };
}

/** The JSON to serve at `url`, so that `url` can be given as `clientMetadataUrl`. */
export function clientMetadataDocument(
  url: string,
  redirectUri: string,
  name?: string,
): Record<string, unknown> {
  return { client_id: url, ...describeClient(redirectUri, name), token_endpoint_auth_method: 'none' };
}

/** In order: the configured client, a Client ID Metadata Document, an earlier registration, a new one. */
export async function identifyClient(request: ClientRequest, http: HttpOptions): Promise<OAuthClient> {
  const { server, settings, redirectUri, previous, clients } = request;
  if (settings.clientId) {
    if (
      previous?.client.id === settings.clientId &&
      previous.server.issuer &&
      !sameIssuer(previous.server.issuer, server.issuer)
    ) {
      throw conflict(
        'oauth_issuer_changed',
        `The configured client belongs to ${previous.server.issuer}, but the server now signs in at ${server.issuer}.`,
        'If the vendor announced this move, remove the connection and add it again.',
      );
    }
    return {
      id: settings.clientId,
      secret: settings.clientSecret,
      authMethod: settings.tokenEndpointAuthMethod,
      redirectUri,
    };
  }
  if (server.acceptsClientMetadataUrl && settings.clientMetadataUrl?.startsWith('https://')) {
    return { id: settings.clientMetadataUrl, authMethod: 'none', redirectUri };
  }

  const key = { issuer: server.issuer, redirectUri };
  const own = previous?.server.issuer === server.issuer ? previous.client : undefined;
  const known = clients ? await clients.read(key) : own;
  const rejected = previous?.clientRejected && known?.id === previous.client.id;
  const expired = (known?.secretExpiresAt ?? Infinity) <= Date.now();
  const tooNarrow = request.scopes.some((scope) => known?.scopes?.includes(scope) === false);
  if (known && known.redirectUri === redirectUri && !rejected && !expired && !tooNarrow) return known;

  const client = await register(request, http);
  await clients?.save(key, client);
  return client;
}

async function register(
  { server, settings, redirectUri, scopes }: ClientRequest,
  http: HttpOptions,
): Promise<OAuthClient> {
  const endpoint = server.registrationEndpoint;
  if (!endpoint) {
    throw invalid(
      'oauth_client_required',
      `${shownAddress(server.issuer)} does not register clients by itself.`,
      SUPPLY_A_CLIENT,
    );
  }
  const takesPublicClients = server.authMethods?.includes('none') ?? true;
  const body = JSON.stringify({
    ...describeClient(redirectUri, settings.clientName),
    token_endpoint_auth_method:
      settings.tokenEndpointAuthMethod ?? (takesPublicClients ? 'none' : secretMethods(server)[0]),
    scope: scopes.join(' ') || undefined,
  });
  const reply = await send(
    endpoint,
    { method: 'POST', headers: { 'content-type': 'application/json' }, body },
    http,
  );
  const fields = fieldsOf(reply);
  const id = textField(fields, 'client_id');
  const secret = textField(fields, 'client_secret');
  if (!reply.ok || !id) {
    const answer = `${shownAddress(endpoint)} answered HTTP ${reply.status}: ${quote(reply.text, [secret])}`;
    if (isTransient(reply.status)) throw authorizationUnavailable(answer);
    if (reply.status === 404) {
      throw invalid(
        'oauth_client_required',
        `The server offers no client registration, and may not use OAuth at all. ${answer}`,
        SUPPLY_A_CLIENT,
      );
    }
    throw invalid(
      'oauth_registration_refused',
      `The vendor refused registration. ${answer}`,
      SUPPLY_A_CLIENT,
    );
  }
  const expiry = positiveField(fields, 'client_secret_expires_at');
  return {
    id,
    secret,
    authMethod: textField(fields, 'token_endpoint_auth_method') ?? settings.tokenEndpointAuthMethod,
    redirectUri,
    secretExpiresAt: expiry && expiry * 1000,
    scopes: scopes.length > 0 ? scopes : undefined,
  };
}
