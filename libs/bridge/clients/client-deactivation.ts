import { type DeactivationHook, deactivationHooks } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';
import { ClientSignals } from './client-signals.ts';

@Extends(deactivationHooks)
export class ClientDeactivation implements DeactivationHook {
  constructor(private readonly signals: ClientSignals) {}

  async deactivated(tx: Tx, userId: string): ReturnType<DeactivationHook['deactivated']> {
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
