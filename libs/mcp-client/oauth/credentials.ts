import { setTimeout as sleep } from 'node:timers/promises';
import { RoostError } from '#errors';
import type { Challenge, Credentials } from '../ports.ts';
import { parseChallenge } from './discovery.ts';
import { quote, signInRequired } from './errors.ts';
import {
  type Grant,
  hasExpired,
  isFor,
  isSignedIn,
  type OAuthTarget,
  splitScopes,
  type TokenAccess,
  type TokenStore,
} from './grant.ts';
import type { HttpOptions } from './oauth-http.ts';
import { Refusal, requestGrant } from './token-endpoint.ts';

/** How long a token is used before the store is asked whether it was replaced or removed. */
const REREAD_MS = 5_000;
const EXPIRY_MARGIN_MS = 60_000;
const RETRY_DELAYS_MS = [250, 1_000];
/** A token request that failed more slowly than this is left for the next call to repeat. */
const RETRY_WINDOW_MS = 5_000;

export interface OAuthCredentialsOptions extends Pick<HttpOptions, 'network' | 'requestTimeoutMs'> {
  store: TokenStore;
  now?: () => number;
}

const headerOf = (grant: Grant): string => `Bearer ${grant.accessToken}`;

/** Supplies a stored grant's token, and renews it once however many callers and processes need that. */
export class OAuthCredentials implements Credentials {
  /** The header of the latest refusal, for `beginSignIn`. */
  wwwAuthenticate: string | undefined;
  readonly #target: OAuthTarget;
  readonly #options: OAuthCredentialsOptions;
  readonly #now: () => number;
  #cached: { grant: Grant; until: number } | undefined;
  #renewal: Promise<Grant> | undefined;

  constructor(target: OAuthTarget, options: OAuthCredentialsOptions) {
    this.#target = target;
    this.#options = options;
    this.#now = options.now ?? Date.now;
  }

  /** Nothing before the first sign-in, since some servers list their tools to anyone. */
  async authorization(): Promise<string | undefined> {
    if (this.#cached && this.#now() < this.#cached.until) return headerOf(this.#cached.grant);
    this.#cached = undefined;
    let grant = await this.#read(this.#options.store);
    if (!grant) return undefined;
    try {
      grant = await this.#renewIfDue(grant, EXPIRY_MARGIN_MS);
    } catch (error) {
      // An early renewal can fail without harm while the token still works.
      if (!isPassing(error) || hasExpired(grant, this.#now())) throw error;
    }
    this.#cached = { grant, until: Math.min(this.#now() + REREAD_MS, grant.expiresAt ?? Infinity) };
    return headerOf(grant);
  }

  async onUnauthorized(challenge: Challenge): Promise<boolean> {
    this.#cached = undefined;
    this.wwwAuthenticate = challenge.wwwAuthenticate;
    const grant = await this.#read(this.#options.store);
    if (!grant) throw signInRequired('This server needs a sign-in.');
    if (headerOf(grant) !== challenge.usedAuthorization && isSignedIn(grant, this.#now())) return true;
    if (challenge.status === 403) return this.#noteMissingScopes(challenge);
    await this.#renew(grant);
    return true;
  }

  /** For a background job: renews a grant that expires within `withinMs` and is past half its life. */
  async refreshAhead(withinMs: number): Promise<Grant> {
    const grant = await this.#read(this.#options.store);
    if (!grant) throw signInRequired('This server needs a sign-in.');
    return this.#renewIfDue(grant, withinMs);
  }

  async #read(from: TokenAccess): Promise<Grant | undefined> {
    const grant = await from.read();
    return grant && isFor(grant, this.#target.url) ? grant : undefined;
  }

  async #renewIfDue(grant: Grant, marginMs: number): Promise<Grant> {
    if (!isSignedIn(grant, this.#now())) throw signInRequired('The sign-in has expired or was withdrawn.');
    if (grant.expiresAt === undefined || !grant.refreshToken) return grant;
    const halfLife = Math.max(0, grant.expiresAt - grant.obtainedAt) / 2;
    return hasExpired(grant, this.#now() + Math.min(marginMs, halfLife)) ? this.#renew(grant) : grant;
  }

  #renew(stale: Grant): Promise<Grant> {
    this.#renewal ??= this.#renewWithRetries(stale).finally(() => {
      this.#renewal = undefined;
      this.#cached = undefined;
    });
    return this.#renewal;
  }

  async #renewWithRetries(stale: Grant): Promise<Grant> {
    const started = performance.now();
    for (let attempt = 0; ; attempt++) {
      try {
        const outcome = await this.#options.store.withLock((locked) => this.#renewLocked(stale, locked));
        if (outcome instanceof RoostError) throw outcome;
        return outcome;
      } catch (error) {
        const delay = RETRY_DELAYS_MS[attempt];
        if (!isPassing(error) || delay === undefined || performance.now() - started > RETRY_WINDOW_MS)
          throw error;
        await sleep(delay);
      }
    }
  }

  /** A refusal is returned, since throwing would roll back a store's transaction and its record of it. */
  async #renewLocked(stale: Grant, locked: TokenAccess): Promise<Grant | RoostError> {
    const grant = await this.#read(locked);
    const renewedElsewhere =
      grant && (grant.accessToken !== stale.accessToken || grant.obtainedAt !== stale.obtainedAt);
    if (renewedElsewhere && !hasExpired(grant, this.#now())) return grant;
    if (!grant?.refreshToken) return signInRequired('The server no longer accepts the sign-in.');

    const { oauth, tls } = this.#target;
    // A configured secret may have been replaced since the sign-in.
    const secret = (oauth?.clientId === grant.client.id && oauth.clientSecret) || grant.client.secret;
    const form = { grant_type: 'refresh_token', refresh_token: grant.refreshToken };
    try {
      const fresh = await requestGrant({ ...grant, client: { ...grant.client, secret } }, form, {
        ...this.#options,
        tls,
      });
      await locked.save({ ...fresh, wantedScopes: grant.wantedScopes });
      return fresh;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await locked.save({
        ...grant,
        refreshToken: undefined,
        expiresAt: 0,
        clientRejected: error.reason === 'invalid_client',
      });
      return signInRequired(`The vendor refused to renew the sign-in: ${error.message}`);
    }
  }

  /** A refresh cannot widen a grant, so the scopes are kept for the next sign-in. */
  async #noteMissingScopes(challenge: Challenge): Promise<false> {
    const { error, scope } = await parseChallenge(challenge.wwwAuthenticate);
    if (error !== 'insufficient_scope') return false;
    const missing = await this.#options.store.withLock(async (locked) => {
      const grant = await this.#read(locked);
      const lacking = splitScopes(scope).filter((name) => !grant?.scopes.includes(name));
      if (grant && lacking.length > 0) {
        await locked.save({
          ...grant,
          wantedScopes: [...new Set([...(grant.wantedScopes ?? []), ...lacking])],
        });
      }
      return lacking;
    });
    if (missing.length === 0) return false;
    throw signInRequired(`The server asks for more access than was granted (${quote(missing.join(' '))}).`);
  }
}

function isPassing(error: unknown): boolean {
  return error instanceof RoostError && error.kind === 'unavailable';
}
