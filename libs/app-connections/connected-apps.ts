import { Injectable } from '@nestjs/common';
import type { App, MailApp, NewMail } from '#apps';
import {
  BotConnections,
  ConnectionOpener,
  ConnectionRecords,
  type ConnectionRef,
  infoOf,
} from '#connections';
import { TenantDb } from '#db';
import { conflict, forbidden, notFound, RoostError } from '#errors';
import { AppKind } from './app-kind.ts';

/** The kinds of connection that have a mailbox. */
export const MAIL_KINDS = ['gmail', 'mail'];

/** What Roost itself asks of a built-in app, with no bot awake. Callers check who may ask. Worker only. */
@Injectable()
export class ConnectedApps {
  constructor(
    private readonly db: TenantDb,
    private readonly opener: ConnectionOpener,
    private readonly connections: BotConnections,
    private readonly records: ConnectionRecords,
  ) {}

  /** Without a cursor, it gives only a cursor. */
  newMailSince(connection: ConnectionRef, cursor?: string): Promise<NewMail> {
    return this.using(connection, (app) => asMail(app).newMailSince(cursor));
  }

  hasWrittenTo(connection: ConnectionRef, address: string): Promise<boolean> {
    return this.using(connection, (app) => asMail(app).hasWrittenTo(address));
  }

  recipientsOf(connection: ConnectionRef, tool: string, input: unknown): Promise<string[] | undefined> {
    return this.using(connection, (app) => app.recipientsOf(tool, input));
  }

  private async using<T>({ workspaceId, id }: ConnectionRef, work: (app: App) => Promise<T>): Promise<T> {
    const row = await this.db.run(workspaceId, async (tx) => {
      const found = await tx.connection.findUnique({ where: { id } });
      if (!found) throw notFound('connection');
      if (!found.enabled) throw conflict('connection_off', `${found.name} is switched off.`, 'Switch it on.');
      const refusal = await this.connections.refusalOf(tx, infoOf(found));
      if (refusal) throw forbidden(refusal.code, refusal.message, refusal.fix);
      return found;
    });
    const { builtIn, guard } = await this.opener.open(row);
    try {
      if (!(builtIn?.kind instanceof AppKind)) throw noMailbox();
      return await work(await builtIn.kind.open(builtIn.context));
    } catch (error) {
      if (error instanceof RoostError && error.code === 'sign_in_required')
        await this.records.store({ workspaceId, id, revision: row.revision }, { problem: error });
      throw error;
    } finally {
      await guard.close();
    }
  }
}

function asMail(app: App): MailApp {
  if ('newMailSince' in app) return app as MailApp;
  throw noMailbox();
}

function noMailbox(): RoostError {
  return conflict('no_mailbox', 'That connection has no mailbox.', 'Choose a Gmail or a Mail connection.');
}
