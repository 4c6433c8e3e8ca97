import type { Tx } from '#db';

export interface Placement {
  workerId: string;
  url: string;
  /** That worker holds the lease now. */
  held: boolean;
}

/**
 * Where a bot's work goes: its lease holder, else a worker with room, and of those the one that has its home.
 * Otherwise lots are drawn, weighted by free memory: heartbeats are too slow to show a burst, which would all go to
 * the emptiest worker. A bot's lot is a hash, so that every process sends it to the same one.
 */
export async function placeBot(tx: Tx, botId: string): Promise<Placement | undefined> {
  const [placement] = await tx.$queryRaw<Placement[]>`
    SELECT w.id AS "workerId", w.url, coalesce(l.expires_at > now(), false) AS held
    FROM workers w LEFT JOIN bot_leases l ON l.worker_id = w.id AND l.bot_id = ${botId}::uuid
    WHERE l.expires_at > now() OR (w.alive_until > now() AND NOT w.draining AND NOT w.drain_requested)
    ORDER BY held DESC, w.is_full, l.bot_id IS NULL,
      -ln(((hashtext(${botId} || w.id::text) & 65535) + 1) / 65537.0) / greatest(w.free_megabytes, 1)
    LIMIT 1`;
  return placement;
}
