import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { ErrorBody } from '#contracts/common';
import { Prisma, storableJson, type Tx } from '#db';
import type { SavedTools } from '#mcp-client';
import { Extensions } from '#platform';
import {
  botsGranted,
  type ConnectionRef,
  type ConnectionRow,
  infoOf,
  lockConnection,
} from '../connection-info.ts';
import { statusObservers, toolListObservers } from '../hooks.ts';
import { countExposed, describeOffer, digestOf } from '../saved-tools.ts';

export interface Finding {
  offer?: SavedTools;
  /** Null if the server works. Absent if nothing was learned about that. */
  problem?: ErrorBody | null;
  columns?: Prisma.ConnectionUpdateInput;
}

/** Stores what tests and sessions learn about a server. */
@Injectable()
export class ConnectionRecords {
  constructor(
    private readonly changes: BotChanges,
    private readonly extensions: Extensions,
  ) {}

  /** A finding about earlier settings, or from a test that was replaced, is dropped. */
  store(source: ConnectionRef & { revision?: number; checkId?: string }, finding: Finding): Promise<void> {
    return this.changes.commit(source.workspaceId, async (tx, affects) => {
      const before = await lockConnection(tx, source.id);
      if (
        !before ||
        (source.checkId ? before.checkId !== source.checkId : before.revision !== source.revision)
      )
        return;
      const data = { ...finding.columns, ...statusColumns(finding.problem) };
      const row = await tx.connection.update({ where: { id: source.id }, data });
      const hasNewTools = finding.offer && (await this.storeOffer(tx, row, finding.offer));
      if (row.status !== before.status) {
        for (const observer of this.extensions.of(statusObservers))
          await observer.changed(tx, infoOf(row), infoOf(before).status);
      }
      if (hasNewTools || JSON.stringify(infoOf(row)) !== JSON.stringify(infoOf(before)))
        affects(...(await botsGranted(tx, row.id)));
    });
  }

  private async storeOffer(tx: Tx, row: ConnectionRow, saved: SavedTools): Promise<boolean> {
    const offer = JSON.stringify(saved);
    const toolsDigest = digestOf(offer);
    if (toolsDigest === row.toolsDigest) return false;
    const { workspaceId, id: connectionId } = row;
    const tools = describeOffer(row, saved);
    await tx.connectionTools.upsert({
      where: { connectionId },
      create: { workspaceId, connectionId, offer },
      update: { offer },
    });
    await tx.connection.update({
      where: { id: connectionId },
      data: { toolsDigest, toolCount: countExposed(tools) },
    });
    for (const observer of this.extensions.of(toolListObservers))
      await observer.stored(tx, infoOf(row), tools, !row.toolsDigest);
    return true;
  }
}

function statusColumns(problem: Finding['problem']): Prisma.ConnectionUpdateInput {
  if (problem === undefined) return {};
  if (!problem) return { status: 'connected', problem: Prisma.DbNull };
  const { code, message, fix } = problem;
  return {
    status: code === 'sign_in_required' ? 'needs_sign_in' : 'failed',
    problem: storableJson({ code, message, fix }),
  };
}
