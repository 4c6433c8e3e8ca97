import pLimit from 'p-limit';
import { SystemDb, TenantDb } from '#db';
import { RoostError } from '#errors';
import { Extends, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import type { ConnectionRef } from '../connection-info.ts';
import { REFRESH_AHEAD_MS } from '../sign-in/token-stores.ts';
import { ConnectionOpener } from './connection-opener.ts';
import { ConnectionRecords } from './connection-records.ts';

const AT_ONCE = 8;

/** Renews tokens before they expire, so that no call waits for it and a dead sign-in is found before a bot needs it. */
@Extends(sweeps)
export class TokenRefresh implements Sweep {
  readonly everyMs = 10_000;
  readonly onlyIf = 'SELECT FROM connection_tokens WHERE refresh_at < now()';

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly opener: ConnectionOpener,
    private readonly records: ConnectionRecords,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    // Putting the time off claims the token for this worker, and is also the retry if the vendor is away.
    const due = await this.system.across(
      'token refresh',
      (tx) => tx.$queryRaw<ConnectionRef[]>`
      UPDATE connection_tokens SET refresh_at = now() + interval '4 minutes'
      WHERE connection_id IN (SELECT connection_id FROM connection_tokens WHERE refresh_at < now() LIMIT 200 FOR UPDATE SKIP LOCKED)
      RETURNING workspace_id AS "workspaceId", connection_id AS id`,
    );
    await pLimit(AT_ONCE).map(due, (ref) =>
      this.refresh(ref).catch((error: unknown) =>
        this.log.warn('a token was not renewed', { connectionId: ref.id, error }),
      ),
    );
  }

  private async refresh({ workspaceId, id }: ConnectionRef): Promise<void> {
    const row = await this.db.run(workspaceId, (tx) => tx.connection.findUnique({ where: { id } }));
    if (!row) return;
    try {
      await (await this.opener.open(row)).credentials?.refreshAhead(REFRESH_AHEAD_MS);
    } catch (error) {
      if (!(error instanceof RoostError) || error.code !== 'sign_in_required') throw error;
      await this.records.store({ workspaceId, id, revision: row.revision }, { problem: error });
    }
  }
}
