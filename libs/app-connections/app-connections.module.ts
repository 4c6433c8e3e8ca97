import { Module } from '@nestjs/common';
import { ConnectionsModule, ConnectionsWorkerModule } from '#connections';
import { AccountNotes } from './account-notes.ts';
import { AppToolFacts, KnownRecipients } from './app-tool-facts.ts';
import { AppKeyController } from './app-key.controller.ts';
import { ConnectedApps } from './connected-apps.ts';
import { GoogleAccounts } from './google-accounts.ts';
import { CalendarKind, DriveKind, GmailKind } from './google-kinds.ts';
import { MailKind } from './mail-kind.ts';
import { EntryClientSource, OperatorClients } from './operator-clients.ts';
import { ServiceKind } from './service-kind.ts';

@Module({
  providers: [
    AppToolFacts,
    CalendarKind,
    DriveKind,
    EntryClientSource,
    GmailKind,
    GoogleAccounts,
    MailKind,
    OperatorClients,
    ServiceKind,
  ],
  exports: [OperatorClients],
})
export class AppConnectionsModule {}

@Module({
  imports: [AppConnectionsModule, ConnectionsWorkerModule],
  providers: [AccountNotes, ConnectedApps, KnownRecipients],
  exports: [ConnectedApps],
})
export class AppConnectionsWorkerModule {}

@Module({ imports: [AppConnectionsModule, ConnectionsModule], controllers: [AppKeyController] })
export class AppConnectionsApiModule {}
