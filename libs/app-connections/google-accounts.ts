import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { GOOGLE_SCOPES, type GoogleAccount, googleAddress, type GoogleAppId, googleOAuth } from '#apps';
import type { ConnectionInfo, KindContext, KindSignIn } from '#connections';
import { SystemDb, TenantDb, type Tx } from '#db';
import { conflict, type RoostError } from '#errors';
import { Settings } from '#platform';
import { GOOGLE, OperatorClients } from './operator-clients.ts';

const Google = z.object({ ROOST_GOOGLE_URL: z.url().optional() });
const ISSUER = 'https://accounts.google.com';

export function signInAgain(message: string, fix = 'Sign in again.'): RoostError {
  return conflict('sign_in_required', message, fix);
}

/** What Gmail, Calendar and Drive share: the sign-in, and knowing whose it is. */
@Injectable()
export class GoogleAccounts {
  private readonly rootUrl: string | undefined;

  constructor(
    private readonly clients: OperatorClients,
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    settings: Settings,
  ) {
    this.rootUrl = settings.read(Google).ROOST_GOOGLE_URL;
  }

  async signIn(app: GoogleAppId): Promise<KindSignIn> {
    const client = await this.clients.read(GOOGLE);
    if (!client) {
      throw conflict(
        'operator_setup_needed',
        'This installation has no Google client.',
        'Ask the operator to add one under Admin, Apps. For mail, an app password works without it.',
      );
    }
    const { authorizationParameters, ...endpoints } = googleOAuth(this.rootUrl);
    return {
      url: ISSUER,
      provider: { issuer: ISSUER, ...endpoints },
      oauth: {
        ...client,
        scope: GOOGLE_SCOPES[app].join(' '),
        tokenEndpointAuthMethod: 'client_secret_post',
      },
      authorizationParams: authorizationParameters,
    };
  }

  async accountOf(context: KindContext<unknown>): Promise<GoogleAccount> {
    const { credentials } = context;
    const grant = await context.grant();
    if (!grant || !credentials) throw signInAgain('Google needs a sign-in.', 'Sign in with Google.');
    return {
      scopes: grant.scopes,
      rootUrl: this.rootUrl,
      async accessToken(refused) {
        if (refused) {
          const usedAuthorization = `Bearer ${refused}`;
          await credentials.onUnauthorized({ status: 401, wwwAuthenticate: undefined, usedAuthorization });
        }
        const header = await credentials.authorization();
        if (!header) throw signInAgain('The sign-in was removed.');
        return header.slice('Bearer '.length);
      },
    };
  }

  /** Asks Google whose sign-in this is, and remembers it. */
  async identify(context: KindContext<unknown>): Promise<string> {
    const address = await googleAddress(await this.accountOf(context), context.guard);
    const { workspaceId, id: connectionId } = context.connection;
    await this.db.run(workspaceId, (tx) =>
      tx.googleAccount.upsert({
        where: { connectionId },
        create: { workspaceId, connectionId, address },
        update: { address },
      }),
    );
    return address;
  }

  /** Revoking ends all of an account's sign-ins with this client, in every workspace, so only its last one may. */
  async revocationCheck(tx: Tx, { id }: ConnectionInfo): Promise<() => Promise<boolean>> {
    const known = await tx.googleAccount.findUnique({ where: { connectionId: id } });
    return async () => {
      if (!known) return false;
      const others = await this.system.across('Google revocation', (all) =>
        all.googleAccount.count({ where: { address: known.address } }),
      );
      return others === 0;
    };
  }
}
