import { Injectable } from '@nestjs/common';
import { joinWorkspace } from '#accounts';
import { Email } from '#contracts/accounts';
import { SSO_PROBLEMS, type SsoProblem } from '#contracts/sso';
import { type SsoProvider, SystemDb, type Tx } from '#db';
import { forbidden, type RoostError } from '#errors';
import { domainOf } from './providers.ts';

export interface Claims {
  iss: string;
  sub: string;
  [name: string]: unknown;
}

export function problem(code: SsoProblem): RoostError {
  return forbidden(code, SSO_PROBLEMS[code].message, SSO_PROBLEMS[code].fix);
}

/** Which account a provider's word stands for. */
@Injectable()
export class Identities {
  constructor(private readonly db: SystemDb) {}

  /**
   * Roost does not verify the addresses of its own accounts, so anyone may have taken a colleague's. An account that
   * exists is therefore linked only at the request of someone signed in to it, who is `linkTo`.
   */
  accountFor(provider: SsoProvider, claims: Claims, linkTo: string | undefined): Promise<string> {
    const email = verifiedAddress(provider, claims);
    const identity = { issuer: claims.iss, subject: claims.sub };
    return this.db.across('single sign-on', async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`sso ${email}`}, 0))`;
      const known = await tx.ssoIdentity.findUnique({ where: { issuer_subject: identity } });
      const userId = known?.userId ?? linkTo ?? (await createUser(tx, email, claims.name));
      const user = await tx.user.findUniqueOrThrow({ where: { id: userId } });
      if (linkTo && (userId !== linkTo || user.email !== email)) throw problem('other_account');
      if (user.deactivatedAt) throw problem('deactivated');
      // Only the first time, so that someone whom an admin removed does not come back.
      if (!known) {
        await tx.ssoIdentity.create({ data: { ...identity, userId } });
        const { workspaceId } = provider;
        if (!(await tx.workspace.count({ where: { id: workspaceId, deletedAt: null } })))
          throw problem('no_workspace');
        await joinWorkspace(tx, { workspaceId, userId, role: 'member' });
      }
      return userId;
    });
  }
}

function verifiedAddress({ domain, trustAddresses }: SsoProvider, claims: Claims): string {
  const { data: email } = Email.safeParse(claims.email);
  // Some providers send the word rather than a boolean.
  const isVerified =
    claims.email_verified === undefined
      ? trustAddresses
      : [true, 'true'].includes(claims.email_verified as boolean);
  if (!email || !isVerified) throw problem('unverified');
  // Anyone can open a private Google account under a work address, and keep it after leaving. It has no `hd`.
  const isPrivate = claims.iss === 'https://accounts.google.com' && !claims.hd;
  if (domainOf(email) !== domain || isPrivate) throw problem('wrong_domain');
  return email;
}

async function createUser(tx: Tx, email: string, claimed: unknown): Promise<string> {
  if (await tx.user.count({ where: { email } })) throw problem('address_taken');
  const name =
    (typeof claimed === 'string' && claimed.replace(/\p{Cc}/gu, ' ').trim()) || email.replace(/@.*/, '');
  return (await tx.user.create({ data: { email, name: name.slice(0, 80).toWellFormed() } })).id;
}
