import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import pg from 'pg';
import { Settings } from '#platform';
import { poolConfig } from './pool-config.ts';
import { statementName } from './statement-names.ts';

/**
 * Tells whether queries find any row, in any workspace. It has a read-only connection of its own, because
 * `SystemDb.across` takes four round trips, which would be most of what an idle worker does.
 */
@Injectable()
export class Probe implements OnApplicationShutdown {
  private readonly pool: pg.Pool;

  constructor(settings: Settings) {
    const session = ['app.system_actor=probe', 'default_transaction_read_only=on'];
    // The pool replaces a lost connection.
    this.pool = new pg.Pool(poolConfig(settings, 1, session)).on('error', () => {});
  }

  async findAny(queries: string[]): Promise<boolean[]> {
    // The actor is a start-up option, which one in the database's address would replace. Then every table looks empty.
    const blind = "current_setting('app.system_actor', true) IS NULL";
    const text = `SELECT ${queries.map((query) => `${blind} OR EXISTS (${query})`).join(', ')}`;
    const { rows } = await this.pool.query<boolean[]>({ name: statementName(text), text, rowMode: 'array' });
    return rows[0] ?? [];
  }

  onApplicationShutdown(): Promise<void> {
    return this.pool.end();
  }
}
