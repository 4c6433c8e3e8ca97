import type { Tx } from '#db';

export interface Placement {
  workerId: string;
  url: string;
  /** That worker holds the lease now. */
  held: boolean;
}

/** Where a bot's work goes: its lease holder, else the worker that has its home, else the one with most room. */
export async function placeBot(tx: Tx, botId: string): Promise<Placement | undefined> {
  const [placement] = await tx.$queryRaw<Placement[]>`
    SELECT w.id AS "workerId", w.url, coalesce(l.expires_at > now(), false) AS held
    FROM workers w LEFT JOIN bot_leases l ON l.worker_id = w.id AND l.bot_id = ${botId}::uuid
    WHERE l.expires_at > now() OR (w.alive_until > now() AND NOT w.draining)
    ORDER BY held DESC, l.bot_id IS NULL, w.free_megabytes DESC
    LIMIT 1`;
  return placement;
}
