import { RoostError } from '#errors';
import { authorizationUnavailable, quote, shownAddress } from './errors.ts';
import { type AuthorizationServer, type Grant, type OAuthClient, splitScopes } from './grant.ts';
import {
  fieldsOf,
  type HttpOptions,
  isTransient,
  type OAuthReply,
  positiveField,
  send,
  textField,
} from './oauth-http.ts';

export type Form = Record<string, string | undefined>;

/** What a grant is before it has tokens. */
export type GrantBasis = Pick<
  Grant,
  'serverUrl' | 'resource' | 'server' | 'client' | 'scopes' | 'refreshToken'
>;

const SECRET_FIELDS = ['code', 'code_verifier', 'refresh_token', 'device_code', 'token'];
const PASSING_ERRORS = ['server_error', 'temporarily_unavailable'];

/** The authorisation server understood the request, and said no. */
export class Refusal extends RoostError {
  /** OAuth's own error code, such as `invalid_grant`. */
  readonly reason: string;

  constructor(reason: string, message: string) {
    super({
      kind: 'invalid',
      code: 'oauth_refused',
      message,
      fix: 'Start the sign-in again. If you supplied a client id and secret, check them.',
    });
    this.reason = reason;
  }
}

export function secretMethods(server: AuthorizationServer): string[] {
  const listed = ['client_secret_post', 'client_secret_basic'].filter((method) =>
    server.authMethods?.includes(method),
  );
  return listed.length > 0 ? listed : ['client_secret_basic', 'client_secret_post'];
}

function postForm(endpoint: string, form: Form, client: OAuthClient, http: HttpOptions): Promise<OAuthReply> {
  const headers: Record<string, string> = { 'content-type': 'application/x-www-form-urlencoded' };
  const fields = { ...form };
  if (client.authMethod === 'client_secret_basic') {
    headers.authorization = `Basic ${btoa([client.id, client.secret ?? ''].map(encodeURIComponent).join(':'))}`;
  } else {
    fields.client_id = client.id;
    if (client.authMethod === 'client_secret_post') fields.client_secret = client.secret;
  }
  const body = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) if (value) body.set(name, value);
  return send(endpoint, { method: 'POST', headers, body: body.toString() }, http);
}

/** Posts as the client, and returns it with the authentication method that the server accepted. */
export async function postAsClient(
  endpoint: string,
  form: Form,
  { server, client }: Pick<Grant, 'server' | 'client'>,
  http: HttpOptions,
): Promise<{ fields: Record<string, unknown>; client: OAuthClient }> {
  const [authMethod, fallback] = !client.secret
    ? ['none']
    : client.authMethod
      ? [client.authMethod]
      : secretMethods(server);
  const reply = await postForm(endpoint, form, { ...client, authMethod }, http);
  const fields = fieldsOf(reply);
  // GitHub and Slack report errors with status 200.
  const reason = textField(fields, 'error');
  if (reply.ok && !reason) return { fields, client: { ...client, authMethod } };
  if (fallback && (reason === 'invalid_client' || reply.status === 401)) {
    return postAsClient(endpoint, form, { server, client: { ...client, authMethod: fallback } }, http);
  }

  const secrets = [client.secret, ...SECRET_FIELDS.map((name) => form[name])];
  const said = quote([reason, textField(fields, 'error_description')].filter(Boolean).join(': '), secrets);
  const message = `${shownAddress(endpoint)} answered HTTP ${reply.status}${said && ` (${said})`}.`;
  // A firewall's page or a redirect is no verdict on the grant.
  const isVerdict = reason ? !PASSING_ERRORS.includes(reason) : reply.status === 400 || reply.status === 401;
  if (isTransient(reply.status) || !isVerdict) throw authorizationUnavailable(message);
  throw new Refusal(reason ?? 'invalid_grant', message);
}

/** Whatever the reply leaves out (the refresh token, the scopes) stays as it was in `basis`. */
export async function requestGrant(basis: GrantBasis, form: Form, http: HttpOptions): Promise<Grant> {
  const { serverUrl, resource, server } = basis;
  const obtainedAt = Date.now();
  const { fields, client } = await postAsClient(server.tokenEndpoint, { ...form, resource }, basis, http);
  const accessToken = textField(fields, 'access_token');
  if (!accessToken || !/^[ -~]+$/.test(accessToken)) {
    throw authorizationUnavailable(
      `${shownAddress(server.tokenEndpoint)} answered without a usable access token.`,
    );
  }
  const lifetime = positiveField(fields, 'expires_in');
  const scope = textField(fields, 'scope');
  return {
    version: 1,
    serverUrl,
    resource,
    server,
    client,
    accessToken,
    refreshToken: textField(fields, 'refresh_token') ?? basis.refreshToken,
    obtainedAt,
    expiresAt: lifetime && obtainedAt + lifetime * 1000,
    scopes: scope ? splitScopes(scope) : basis.scopes,
  };
}

/** Ends the grant at the vendor (RFC 7009). False if the vendor offers no way to. */
export async function revokeGrant(grant: Grant, http: HttpOptions): Promise<boolean> {
  if (!grant.server.revocationEndpoint) return false;
  const form = grant.refreshToken
    ? { token: grant.refreshToken, token_type_hint: 'refresh_token' }
    : { token: grant.accessToken, token_type_hint: 'access_token' };
  await postAsClient(grant.server.revocationEndpoint, form, grant, http);
  return true;
}
