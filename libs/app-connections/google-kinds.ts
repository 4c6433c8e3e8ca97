import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type App, calendarApp, driveApp, gmailApp, type GoogleAccount, type GoogleAppId } from '#apps';
import { type ConnectionInfo, connectionKinds, type KindContext, type KindSignIn } from '#connections';
import type { Tx } from '#db';
import type { Guard } from '#net';
import { Extends } from '#platform';
import { AppKind } from './app-kind.ts';
import { GoogleAccounts, signInAgain } from './google-accounts.ts';

@Injectable()
abstract class GoogleKind extends AppKind {
  abstract override readonly name: GoogleAppId;
  readonly settings = z.strictObject({});
  protected abstract readonly host: string;
  protected abstract readonly create: (account: GoogleAccount, guard: Guard) => App;

  constructor(private readonly google: GoogleAccounts) {
    super();
  }

  describe(): { address: string } {
    return { address: this.host };
  }

  async open(context: KindContext<unknown>): Promise<App> {
    return this.create(await this.google.accountOf(context), context.guard);
  }

  async verify(context: KindContext<unknown>): Promise<{ account: string }> {
    const account = await this.google.identify(context);
    if ((await this.open(context)).toolNames.length > 0) return { account };
    throw signInAgain(
      `${account} signed in, but gave none of the permissions that this app needs.`,
      "Sign in again, and tick the boxes on Google's page.",
    );
  }

  signIn(): Promise<KindSignIn> {
    return this.google.signIn(this.name);
  }

  revocationCheck(tx: Tx, connection: ConnectionInfo): Promise<() => Promise<boolean>> {
    return this.google.revocationCheck(tx, connection);
  }
}

@Extends(connectionKinds)
export class GmailKind extends GoogleKind {
  readonly name = 'gmail';
  protected readonly host = 'gmail.googleapis.com';
  protected readonly create = gmailApp;
}

@Extends(connectionKinds)
export class CalendarKind extends GoogleKind {
  readonly name = 'google-calendar';
  protected readonly host = 'www.googleapis.com/calendar';
  protected readonly create = calendarApp;
}

@Extends(connectionKinds)
export class DriveKind extends GoogleKind {
  readonly name = 'google-drive';
  protected readonly host = 'www.googleapis.com/drive';
  protected readonly create = driveApp;
}
