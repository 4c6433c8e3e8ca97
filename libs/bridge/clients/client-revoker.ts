import { type Revoked, type Revoker, waysIn } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';
import { ClientSignals } from './client-signals.ts';

@Extends(waysIn)
export class ClientRevoker implements Revoker {
  constructor(private readonly signals: ClientSignals) {}

  async revoke(tx: Tx, userId: string): Promise<Revoked> {
    const clients = await tx.$queryRaw<{ id: string; workspaceId: string; botId: string }[]>`
      DELETE FROM mcp_clients WHERE user_id = ${userId}::uuid RETURNING id, workspace_id AS "workspaceId", bot_id AS "botId"`;
    return {
      ended: { mcpClients: clients.length },
      afterCommit: async () => {
        await Promise.all(clients.map((client) => this.signals.revoked(client)));
      },
    };
  }
}
