import type pg from 'pg';
import { connect } from '#db';
import { type ObjectStore, openStore, StoreSettings } from '#object-store';
import { SecretBox, Settings } from '#platform';

export type Variables = Record<string, string | undefined>;

/** An installation's lasting parts, with a database session that sees every workspace. Closing it rolls back and unlocks. */
export interface Site extends AsyncDisposable {
  settings: Settings;
  db: pg.Client;
  store: ObjectStore;
  box: SecretBox;
}

export async function openSite(variables: Variables, actor: string): Promise<Site> {
  // Valkey holds nothing that lasts, so it is never contacted.
  const settings = new Settings({ ...variables, ROOST_VALKEY_URL: 'redis://127.0.0.1' });
  const store = await openStore(settings.read(StoreSettings));
  const db = await connect(settings.databaseUrl);
  await db.query(`
    SET app.system_actor = ${db.escapeLiteral(actor)}; SET timezone = UTC; SET datestyle = ISO;
    SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0`);
  return { settings, db, store, box: new SecretBox(settings), [Symbol.asyncDispose]: () => db.end() };
}

/** The `SecretBox.processName` of each API and worker that is connected. */
export async function runningProcesses({ db }: Site): Promise<string[]> {
  const { rows } = await db.query<{ name: string }>(
    `SELECT DISTINCT application_name AS name FROM pg_stat_activity
     WHERE datname = current_database() AND application_name LIKE 'roost %'`,
  );
  return rows.map(({ name }) => name);
}

/** Where the snapshots of a bot's home are. Nothing else is in the object store. */
export const folderOf = (botId: string): string => `homes/${botId}`;
