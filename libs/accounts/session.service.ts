import { Injectable } from '@nestjs/common';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { CLIENT_HEADER } from '#contracts/accounts';
import { SystemDb, type Tx } from '#db';
import { conflict, forbidden } from '#errors';
import type { Actor } from '#http';
import { Clock, Settings } from '#platform';
import { CredentialService } from './credential.service.ts';

const LIFETIME_MS = 30 * 24 * 3600_000;
const MAX_SESSIONS = 100;

/** Browser sessions: the cookie, and the checks that keep other sites from riding on it. */
@Injectable()
export class SessionService {
  private readonly cookieName: string;
  private readonly cookieOptions: CookieOptions;

  constructor(
    private readonly credentials: CredentialService,
    private readonly db: SystemDb,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {
    // Browsers share cookies between a host's ports, so two instances there need two names.
    const { port, protocol } = new URL(settings.publicUrl);
    this.cookieName = port ? `roost_session_${port}` : 'roost_session';
    this.cookieOptions = { httpOnly: true, sameSite: 'lax', secure: protocol === 'https:', path: '/' };
  }

  /**
   * Signs the browser in, in place of whoever it was. The caller has established who they are: if by a
   * password, it gives the hash that matched.
   */
  async start(userId: string, response: Response, passwordHash?: string): Promise<void> {
    await this.revoke(response.req);
    const { secret } = await this.db.across('sign-in', async (tx) => {
      if (passwordHash) await holdPassword(tx, userId, passwordHash);
      await tx.$executeRaw`
        DELETE FROM credentials WHERE id IN (
          SELECT id FROM credentials WHERE user_id = ${userId}::uuid AND kind = 'session'
          ORDER BY id DESC OFFSET ${MAX_SESSIONS - 1})`;
      return this.credentials.issue(tx, {
        kind: 'session',
        userId,
        name: 'Browser',
        scopes: [],
        onlyWorkspaceId: null,
        expiresAt: new Date(this.clock.now().getTime() + LIFETIME_MS),
      });
    });
    response.cookie(this.cookieName, secret, { ...this.cookieOptions, maxAge: LIFETIME_MS });
  }

  async end(response: Response): Promise<void> {
    this.refuseCrossSite(response.req);
    await this.revoke(response.req);
    response.clearCookie(this.cookieName, this.cookieOptions);
  }

  async actorOf(request: Request): Promise<Actor | undefined> {
    const secret = this.secretIn(request);
    if (!secret) return undefined;
    if (request.method !== 'GET' && request.method !== 'HEAD') this.refuseCrossSite(request);
    return this.credentials.actorFor('session', secret);
  }

  /** Another origin can add the header only after a preflight, which Roost never grants. */
  refuseCrossSite(request: Request): void {
    if (request.get(CLIENT_HEADER) && this.isSameOrigin(request)) return;
    throw forbidden(
      'cross_site_request',
      "This request did not come from Roost's own pages.",
      `Open ${this.settings.publicUrl} and try again. A program must use an API token or send ${CLIENT_HEADER}.`,
    );
  }

  private isSameOrigin(request: Request): boolean {
    const site = request.get('sec-fetch-site');
    if (site) return site === 'same-origin';
    const origin = request.get('origin');
    return (
      !origin || origin === this.settings.publicUrl || origin === `${request.protocol}://${request.host}`
    );
  }

  private async revoke(request: Request): Promise<void> {
    const secret = this.secretIn(request);
    if (secret) await this.credentials.revoke(secret);
  }

  private secretIn(request: Request): string | undefined {
    return parseCookie(request.get('cookie') ?? '')[this.cookieName];
  }
}

export async function endOtherSessions(tx: Tx, { userId, credential }: Actor): Promise<void> {
  await tx.credential.deleteMany({ where: { userId, kind: 'session', id: { not: credential.id } } });
}

/** Checking a password takes a while. A change in that time must not leave the old one with a session. */
async function holdPassword(tx: Tx, userId: string, hash: string): Promise<void> {
  const held =
    await tx.$executeRaw`SELECT 1 FROM passwords WHERE user_id = ${userId}::uuid AND hash = ${hash} FOR SHARE`;
  if (held === 0) throw conflict('password_changed', 'The password has just changed.', 'Use the new one.');
}
