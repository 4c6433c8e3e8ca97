import { createHash, randomBytes } from 'node:crypto';
import { invalid, type RoostError } from '#errors';
import { DEFAULTS } from '../server-entry.ts';
import { identifyClient } from './client-identity.ts';
import { discover } from './discovery.ts';
import { quote } from './errors.ts';
import {
  type AuthorizationServer,
  type ClientStore,
  type Grant,
  isFor,
  type OAuthTarget,
  splitScopes,
} from './grant.ts';
import type { HttpOptions } from './oauth-http.ts';
import { type GrantBasis, Refusal, requestGrant } from './token-endpoint.ts';

export interface SignInOptions extends Omit<HttpOptions, 'tls'> {
  /** Without it, only the client of `previous` is reused. */
  clients?: ClientStore;
  /** The grant that this sign-in replaces: its scopes are asked for again, with any that it lacked. */
  previous?: Grant;
  /** The header of the refusal that led here. Without it, the server is asked. */
  wwwAuthenticate?: string;
  /** Fixed endpoints, for a provider such as Google. Nothing is discovered, and no resource is named. */
  provider?: AuthorizationServer;
}

export interface BrowserSignInOptions extends SignInOptions {
  redirectUri: string;
  /** Default: 256 random bits. */
  state?: string;
  /** Such as Google's `access_type` and `prompt`. */
  authorizationParams?: Record<string, string>;
}

/** Plain JSON, and secret: it holds the PKCE verifier and the client's secret. The caller uses it once. */
export interface PendingSignIn {
  version: 1;
  state: string;
  codeVerifier: string;
  expiresAt: number;
  basis: GrantBasis;
}

export type CallbackParams = URLSearchParams | Record<string, string>;

const randomToken = (): string => randomBytes(32).toString('base64url');
const sha256 = (text: string): string => createHash('sha256').update(text).digest('base64url');

export function signInTimeoutMs(target: OAuthTarget): number {
  return (target.oauth?.timeoutSeconds ?? DEFAULTS.oauthTimeoutSeconds) * 1000;
}

export function signInTimedOut(): RoostError {
  return invalid(
    'sign_in_timeout',
    'Signing in timed out before it was approved.',
    'Start the sign-in again.',
  );
}

export function signInDenied(): RoostError {
  return invalid(
    'sign_in_denied',
    'Access was not granted, so nothing was saved.',
    'Start the sign-in again, and allow access.',
  );
}

/** Settles where to sign in, as which client and for which scopes. */
export async function prepareGrant(
  target: OAuthTarget,
  redirectUri: string | undefined,
  options: SignInOptions,
): Promise<GrantBasis> {
  const http = { ...options, tls: target.tls };
  const settings = target.oauth ?? {};
  const previous = options.previous && isFor(options.previous, target.url) ? options.previous : undefined;
  const found = options.provider
    ? { server: options.provider, resource: undefined, scopes: [] }
    : await discover(target, http, options.wwwAuthenticate);
  const { server, resource } = found;

  const wanted = new Set(settings.scope ? splitScopes(settings.scope) : found.scopes);
  if (previous?.server.issuer === server.issuer && (previous.wantedScopes || !settings.scope)) {
    for (const scope of [...previous.scopes, ...(previous.wantedScopes ?? [])]) wanted.add(scope);
  }
  // On its own, offline_access would replace the server's default scopes.
  if (wanted.size > 0 && server.scopes?.includes('offline_access')) wanted.add('offline_access');
  const scopes = [...wanted];

  const client = await identifyClient(
    { server, settings, redirectUri, scopes, previous, clients: options.clients },
    http,
  );
  return { serverUrl: target.url, resource, server, client, scopes };
}

/** The first half of a sign-in. Send the person to `authorizationUrl`, and keep `pending` for the callback. */
export async function beginSignIn(
  target: OAuthTarget,
  options: BrowserSignInOptions,
): Promise<{ authorizationUrl: string; pending: PendingSignIn }> {
  const basis = await prepareGrant(target, options.redirectUri, options);
  const state = options.state ?? randomToken();
  const codeVerifier = randomToken();
  const params = {
    // OpenID Connect ignores offline_access without it.
    prompt: basis.scopes.includes('offline_access') ? 'consent' : undefined,
    // Google's own MCP servers sign in here, and without these the sign-in ends after an hour.
    ...(new URL(basis.server.issuer).host === 'accounts.google.com' && {
      access_type: 'offline',
      prompt: 'consent',
    }),
    ...options.authorizationParams,
    response_type: 'code',
    client_id: basis.client.id,
    redirect_uri: options.redirectUri,
    code_challenge: sha256(codeVerifier),
    code_challenge_method: 'S256',
    state,
    scope: basis.scopes.join(' '),
    resource: basis.resource,
  };
  const url = new URL(basis.server.authorizationEndpoint);
  for (const [name, value] of Object.entries(params)) if (value) url.searchParams.set(name, value);
  const expiresAt = Date.now() + signInTimeoutMs(target);
  return { authorizationUrl: url.href, pending: { version: 1, state, codeVerifier, expiresAt, basis } };
}

export function answers(pending: PendingSignIn, params: URLSearchParams): boolean {
  // Digests, so that the time taken says nothing about the state.
  return sha256(params.get('state') ?? '') === sha256(pending.state);
}

/** The second half, in any process. It stores nothing: pass the result to `saveGrant`. */
export async function finishSignIn(
  pending: PendingSignIn,
  callback: CallbackParams,
  options: HttpOptions & { clients?: ClientStore },
): Promise<Grant> {
  const { basis } = pending;
  const form = {
    grant_type: 'authorization_code',
    code: codeFrom(new URLSearchParams(callback), pending),
    code_verifier: pending.codeVerifier,
    redirect_uri: basis.client.redirectUri,
  };
  try {
    return await requestGrant(basis, form, options);
  } catch (error) {
    if (error instanceof Refusal && error.reason === 'invalid_client') {
      await options.clients?.forget({ issuer: basis.server.issuer, redirectUri: basis.client.redirectUri });
    }
    throw error;
  }
}

function codeFrom(params: URLSearchParams, pending: PendingSignIn): string {
  const again = 'Start the sign-in again, and use the newest link.';
  if (!answers(pending, params))
    throw invalid('sign_in_state_mismatch', 'That answer belongs to another sign-in.', again);
  if (pending.expiresAt <= Date.now()) throw signInTimedOut();

  const { issuer, namesItselfInCallback } = pending.basis.server;
  const named = params.get('iss');
  if (named === null ? namesItselfInCallback : named !== issuer) {
    throw invalid(
      'sign_in_issuer_mismatch',
      `The answer did not come from ${issuer}, where the sign-in began.`,
      again,
    );
  }

  const error = params.get('error');
  if (error === 'access_denied') throw signInDenied();
  const code = params.get('code');
  if (code && !error) return code;
  const reason = quote(
    [error ?? 'the answer holds no code', params.get('error_description')].filter(Boolean).join(': '),
  );
  throw invalid('sign_in_failed', `The vendor ended the sign-in (${reason}).`, again);
}
