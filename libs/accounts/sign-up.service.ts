import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Installation, NewAccount, Setup, SignUp } from '#contracts/accounts';
import { isUniqueViolation, SystemDb, type Tx, type User } from '#db';
import { conflict, forbidden, invalid } from '#errors';
import { Mailer } from '#mailer';
import { Clock, SecretBox, Settings } from '#platform';
import { AddressCheck } from './address-check.ts';
import { Attempts } from './attempts.ts';
import { InvitationService } from './invitation.service.ts';
import { hashPassword } from './password-hash.ts';
import { sameSecret } from './secrets.ts';
import { createWorkspace } from './workspace.service.ts';

const Mode = z.object({ ROOST_SIGNUP: z.enum(['invite', 'open']).default('invite') });
const SETUP_LOCK = 7_266_678;

/** The three ways to get an account: the set-up link, an invitation and open sign-up. */
@Injectable()
export class SignUpService {
  private readonly mode: Installation['signup'];
  /** Derived from the master key, so that every API accepts the link that any of them printed. */
  private readonly setupToken: string;

  constructor(
    private readonly db: SystemDb,
    private readonly invitations: InvitationService,
    private readonly attempts: Attempts,
    private readonly addresses: AddressCheck,
    private readonly mailer: Mailer,
    private readonly settings: Settings,
    private readonly clock: Clock,
    box: SecretBox,
  ) {
    this.mode = settings.read(Mode).ROOST_SIGNUP;
    this.setupToken = box.signingKey('set-up link').toString('base64url');
  }

  async describe(): Promise<Installation> {
    const needsSetup = !(await hasOperator(this.db.installation));
    return { needsSetup, signup: this.mode, mailAvailable: this.mailer.available };
  }

  async setupUrl(): Promise<string | undefined> {
    if (await hasOperator(this.db.installation)) return undefined;
    return `${this.settings.publicUrl}/setup#${this.setupToken}`;
  }

  async setUp({ token, ...account }: Setup): Promise<{ userId: string }> {
    await refuseSecondSetup(this.db.installation);
    if (!sameSecret(token, this.setupToken)) {
      throw invalid(
        'link_invalid',
        'This set-up link is not right.',
        'Copy the whole link that Roost printed.',
      );
    }
    const hash = await hashPassword(account.password);
    return this.db.across('set-up', async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(${SETUP_LOCK})`;
      await refuseSecondSetup(tx);
      const { id } = await this.createUser(tx, account, hash);
      await tx.user.update({ where: { id }, data: { isOperator: true } });
      await createWorkspace(tx, id, workspaceNameOf(account));
      return { userId: id };
    });
  }

  async signUp(
    { invitation: token, code, ...account }: SignUp,
    address: string | undefined,
  ): Promise<{ userId: string }> {
    if (!token && this.mode !== 'open') {
      throw forbidden(
        'invitation_needed',
        'Accounts here are by invitation.',
        "Ask a workspace's admin for one.",
      );
    }
    await this.attempts.count({ action: 'sign-up', email: account.email, address });
    // With an invitation too: where sign-up is open, any stranger can make one.
    if (this.mode === 'open') await this.addresses.require(account.email, code);
    const hash = await hashPassword(account.password);
    return this.db.across('sign-up', async (tx) => {
      // First, so that nobody learns whether an address is taken by sending a made-up invitation.
      const invitation = token && (await this.invitations.take(tx, token, account.email));
      const user = await this.createUser(tx, account, hash);
      if (invitation) await this.invitations.join(tx, invitation, user);
      else await createWorkspace(tx, user.id, workspaceNameOf(account));
      return { userId: user.id };
    });
  }

  private async createUser(tx: Tx, account: NewAccount, hash: string): Promise<User> {
    const user = await tx.user
      .create({ data: { email: account.email, name: nameOf(account) } })
      .catch((error: unknown) => {
        if (!isUniqueViolation(error)) throw error;
        throw conflict(
          'email_unavailable',
          'An account cannot be made with that address.',
          'If you have one already, sign in or reset your password.',
        );
      });
    await tx.password.create({ data: { userId: user.id, hash, changedAt: this.clock.now() } });
    return user;
  }
}

async function hasOperator(tx: Tx): Promise<boolean> {
  return (await tx.user.findFirst({ where: { isOperator: true }, select: { id: true } })) !== null;
}

async function refuseSecondSetup(tx: Tx): Promise<void> {
  if (await hasOperator(tx)) throw conflict('already_set_up', 'Roost has been set up already.', 'Sign in.');
}

function nameOf({ name, email }: NewAccount): string {
  return name ?? email.replace(/@.*/, '').slice(0, 80);
}

function workspaceNameOf(account: NewAccount): string {
  return account.workspaceName ?? `${nameOf(account)}'s workspace`;
}
