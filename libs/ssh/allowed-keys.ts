import type { Tx } from '#db';

export interface AllowedKey {
  id: string;
  name: string;
  fingerprint: string;
  publicKey: string;
  workspaceId: string;
  botId: string;
}

/** The keys that open a bot at this moment. Logins, open connections and running shells all answer to this. */
export function allowedKeys(tx: Tx, { botId }: { botId: string }): Promise<AllowedKey[]> {
  return tx.$queryRaw<AllowedKey[]>`
    SELECT k.id, k.name, k.fingerprint, k.public_key AS "publicKey", k.workspace_id AS "workspaceId", k.bot_id AS "botId"
    FROM ssh_keys k JOIN ssh_bots USING (bot_id) JOIN bots b ON b.id = k.bot_id
    WHERE k.bot_id = ${botId}::uuid AND b.deleted_at IS NULL AND bot_bar(b.id) IS NULL
      AND NOT EXISTS (SELECT FROM bot_pauses p WHERE p.bot_id = b.id)`;
}
