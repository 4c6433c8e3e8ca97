import { Injectable } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import * as oidc from 'openid-client';
import { SessionService } from '#accounts';
import { SSO_CALLBACK_PATH, SSO_PROBLEMS, type SsoRedirect, type SsoStart } from '#contracts/sso';
import type { SsoProvider } from '#db';
import { invalid, RoostError } from '#errors';
import { Clock, Log, SecretBox, Settings } from '#platform';
import { type Claims, Identities, problem } from './identities.ts';
import { Providers } from './providers.ts';

const COOKIE = 'roost_sso';
const LIFETIME_MS = 15 * 60_000;
const SEALED_AS = { workspaceId: null, record: 'sso attempt' };

type Wish = SsoStart & { linkTo?: string };

/** Kept sealed in a cookie, which binds it to one browser and lets any API finish it. */
interface Attempt extends Wish {
  state: string;
  nonce: string;
  verifier: string;
  expiresAt: number;
}

@Injectable()
export class SsoFlow {
  private readonly cookieOptions: CookieOptions;

  constructor(
    private readonly providers: Providers,
    private readonly identities: Identities,
    private readonly sessions: SessionService,
    private readonly box: SecretBox,
    private readonly clock: Clock,
    private readonly log: Log,
    settings: Settings,
  ) {
    const secure = settings.publicUrl.startsWith('https:');
    this.cookieOptions = { httpOnly: true, sameSite: 'lax', secure, path: SSO_CALLBACK_PATH };
  }

  async begin(response: Response, wish: Wish): Promise<SsoRedirect> {
    this.sessions.refuseCrossSite(response.req);
    const provider = await this.providers.forAddress(wish.email);
    if (!provider) {
      throw invalid(
        'sso_unknown_domain',
        'Single sign-on is not set up for that address.',
        'Use your work address, or a password.',
      );
    }
    const attempt: Attempt = {
      ...wish,
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      verifier: oidc.randomPKCECodeVerifier(),
      expiresAt: this.clock.now().getTime() + LIFETIME_MS,
    };
    const url = oidc.buildAuthorizationUrl(await this.providers.configurationOf(provider), {
      redirect_uri: this.providers.callbackUrl,
      scope: 'openid email profile',
      login_hint: wish.email,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    response.cookie(COOKIE, this.box.seal(JSON.stringify(attempt), SEALED_AS), {
      ...this.cookieOptions,
      maxAge: LIFETIME_MS,
    });
    return { url: url.href };
  }

  /** Returns the page that the browser goes to next. */
  async finish(response: Response): Promise<string> {
    try {
      const returned = new URL(response.req.originalUrl, this.providers.callbackUrl);
      const attempt = this.attemptOf(response.req);
      const provider = attempt && (await this.providers.forAddress(attempt.email));
      if (!provider || returned.searchParams.get('state') !== attempt.state) throw problem('expired');
      response.clearCookie(COOKIE, this.cookieOptions);
      const claims = await this.claimsOf(
        provider,
        attempt,
        new URL(returned.search, this.providers.callbackUrl),
      );
      await this.sessions.start(await this.identities.accountFor(provider, claims, attempt.linkTo), response);
      return attempt.returnTo ?? '/';
    } catch (error) {
      if (error instanceof RoostError && Object.hasOwn(SSO_PROBLEMS, error.code)) return `/sso/${error.code}`;
      if (error instanceof oidc.AuthorizationResponseError) return '/sso/refused';
      this.log.warn('a single sign-on failed', {
        error,
        answer: error instanceof oidc.ResponseBodyError ? error.error : undefined,
      });
      return '/sso/failed';
    }
  }

  private attemptOf(request: Request): Attempt | undefined {
    try {
      const attempt = JSON.parse(
        this.box.open(parseCookie(request.get('cookie') ?? '')[COOKIE] ?? '', SEALED_AS),
      ) as Attempt;
      return attempt.expiresAt > this.clock.now().getTime() ? attempt : undefined;
    } catch {
      return undefined;
    }
  }

  private async claimsOf(provider: SsoProvider, attempt: Attempt, returned: URL): Promise<Claims> {
    const configuration = await this.providers.configurationOf(provider);
    const tokens = await oidc.authorizationCodeGrant(configuration, returned, {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error('The provider sent no ID token.');
    if (claims.email && claims.email_verified !== undefined) return claims;
    if (!configuration.serverMetadata().userinfo_endpoint) return claims;
    // An address and the word on it must come from one source.
    const info = await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub);
    return info.email
      ? { ...claims, email: info.email, email_verified: info.email_verified, name: info.name }
      : claims;
  }
}
